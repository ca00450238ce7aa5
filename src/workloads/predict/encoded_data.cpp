#include "workloads/predict/encoded_data.hpp"

#include <algorithm>
#include <numeric>

#include "support/json.hpp"
#include "support/random.hpp"

namespace mlrace {
namespace {

constexpr std::size_t kCalibrationExamples = 16;

bool anyone_calibrates(const SetupContext& setup) {
  const Plan& plan = setup.plan;
  return std::ranges::any_of(plan.contenders, [&](const Contender& contender) {
    const auto is_int8 = [&](const Case& spec) {
      return as_run_by(contender, spec).precision == Precision::int8;
    };
    const auto& learning = setup.catalogue.stack(contender.stack).calibrates;
    const auto learns = [&](const auto& option) {
      return learning.contains(option.first) && contains(learning.at(option.first), option.second);
    };
    return std::ranges::any_of(plan.cases, is_int8) &&
           std::ranges::any_of(contender.options, learns);
  });
}

// Those that calibrate come on top of the limit, if the data has so many.
std::size_t count_judged(std::size_t examples, const DataSource& source, bool calibrates) {
  if (!calibrates) return examples;
  if (source.limit && examples > *source.limit) return *source.limit;
  const std::size_t apart = std::min(kCalibrationExamples, examples / 4);
  if (apart == 0) throw InputError("{} has too few examples to calibrate on some", source.name);
  return examples - apart;
}

// Those that judge, and then a sample that calibrates.
std::vector<std::size_t> order_of_use(std::size_t examples, std::size_t judged, const Head& head,
                                      std::uint64_t seed) {
  std::vector<std::size_t> order(examples);
  std::iota(order.begin(), order.end(), 0);
  Random random(seed);
  // Neighbours are sought within blocks, and in a sorted file a block would hold one class.
  if (head.answer == AnswerKind::embedding && ends_of_blocks(judged).size() > 1)
    random.shuffle(order);
  random.bring_sample_forward(order, examples - judged);
  std::ranges::rotate(order, order.end() - static_cast<std::ptrdiff_t>(judged));
  return order;
}

void note_skipped_files(const Json& reply, const DataSource& source, Progress& progress) {
  const auto count = reply.at("skipped").get<std::size_t>();
  auto names = reply.at("first_skipped").get<Strings>();
  if (count == 0) return;
  if (count > names.size()) names.push_back(fmt::format("{} more", count - names.size()));
  progress.note(fmt::format("Skipped {} of {}, of a type that the model does not read: {}",
                            count_of(count, "file"), source.name, enumerate(names)));
}

Json await_encoding(const Json& request, const Path& python, const SetupContext& setup,
                    PythonPool& pythons) {
  for (;;) {
    Json reply = pythons.ask(python, request);
    if (reply.at("done") == true) return reply;
    setup.progress.detail(count_of(reply.at("examples"), "example"));
  }
}

}  // namespace

Path EncodedData::write_calibration() const {
  Path file = scratch->folder() / "calibration.safetensors";
  const std::size_t count = dataset.size() - judged;
  static_cast<void>(Batches(dataset, {judged, count, count}).write(0, Padding::longest, file));
  return file;
}

Detokenizer EncodedData::detokenizer(const Checkpoint& checkpoint, const SetupContext& setup,
                                     PythonPool& pythons) const {
  return [&, this](const std::vector<Tokens>& tokens) {
    const Json request{{"op", "decode"},
                       {"model_dir", checkpoint.folder},
                       {"trust_remote_code", setup.plan.trust_remote_code},
                       {"tokens", tokens}};
    return pythons.ask(python, request).at("texts").get<Strings>();
  };
}

EncodedData encode_data(const DataFiles& files, const Checkpoint& checkpoint,
                        std::optional<int> seq, const SetupContext& setup, PythonPool& pythons) {
  const DataSource source = setup.plan.data.value_or(DataSource());
  const Signature& model = checkpoint.signature;
  const Head head = model.head.value_or(Head());
  const bool calibrates = anyone_calibrates(setup);
  std::optional<std::size_t> limit = source.limit;
  if (limit && calibrates) *limit += kCalibrationExamples;

  const Path python =
      pythons.for_job(checkpoint.reference_needs.value_or(PythonNeeds()), checkpoint.name);
  setup.progress.stage(fmt::format("Reading {} for {}", source.name, checkpoint.name));
  auto scratch = std::make_unique<Scratch>(setup.paths.scratch);
  const Json reply = await_encoding({{"op", "encode"},
                                     {"model_dir", checkpoint.folder},
                                     {"trust_remote_code", setup.plan.trust_remote_code},
                                     {"files", files.paths},
                                     {"input_columns", source.input_columns},
                                     {"label_column", source.label_column},
                                     {"limit", limit},
                                     {"seed", setup.plan.seed},
                                     {"keeps_raw", setup.ships},
                                     {"max_tokens", seq ? seq : model.max_tokens},
                                     {"output", scratch->folder()}},
                                    python, setup, pythons);
  const Encoding encoding{source.name, reply.at("labels").get<Strings>(),
                          reply.at("pad_values").get<std::map<std::string, std::int64_t>>(),
                          reply.at("pads_left"), reply.at("special_tokens").get<Tokens>()};

  note_skipped_files(reply, source, setup.progress);
  const auto scorer = make_scorer(head.answer, encoding);
  Answers labels;
  Dataset dataset(scratch->folder(), encoding, [&](const Example& example) {
    if (example.label) labels.push_back(scorer->label_of(example));
  });
  const std::size_t judged = count_judged(dataset.size(), source, calibrates);
  const auto order = order_of_use(dataset.size(), judged, head, setup.plan.seed);
  dataset.rearrange(order);
  std::optional<Answers> judging_labels;
  if (labels.size() == dataset.size()) {
    Answers& kept = judging_labels.emplace();
    for (const std::size_t index : std::span(order).first(judged))
      kept.push_back(std::move(labels[index]));
  }
  return {std::move(scratch),
          std::move(dataset),
          files.revision,
          python,
          head,
          std::move(judging_labels),
          judged,
          Seconds(reply.at("seconds_each").get<double>()),
          reply.at("skipped")};
}

}  // namespace mlrace
