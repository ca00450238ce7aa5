#include "workloads/predict/encoded_data.hpp"

#include <algorithm>
#include <numeric>

#include "support/random.hpp"
#include "workloads/encode.hpp"
#include "workloads/predict/own_metric.hpp"

namespace mlrace {
namespace {

struct Decode {
  std::vector<Tokens> tokens;
  MLRACE_REQUEST("decode", tokens)
};

constexpr std::size_t kCalibrationExamples = 64;

bool anyone_calibrates(const SetupContext& setup) {
  const Plan& plan = setup.plan;
  return std::ranges::any_of(plan.contenders, [&](const Contender& contender) {
    const auto is_int8 = [&](const Case& spec) {
      return as_run_by(contender, spec).precision == Precision::int8;
    };
    const auto& learning = setup.catalogue.stack(contender.stack).quantization.calibrates;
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
  // A small set needs its examples more to show the limit.
  constexpr std::size_t kFew = 16;
  const std::size_t apart =
      std::min(examples / 4, std::clamp(examples / kFew, kFew, kCalibrationExamples));
  if (apart == 0) throw InputError("{} has too few examples to calibrate on some", source.name);
  return examples - apart;
}

// Those that judge, and then a sample that calibrates.
void arrange_for_use(std::vector<std::size_t>& order, std::size_t judged, const Head& head,
                     std::uint64_t seed) {
  Random random(seed);
  // Neighbours are sought within blocks, and in a sorted file a block would hold one class.
  if (head.answer == AnswerKind::embedding && ends_of_blocks(judged).size() > 1)
    random.shuffle(order);
  random.bring_sample_forward(order, order.size() - judged);
  std::ranges::rotate(order, order.end() - static_cast<std::ptrdiff_t>(judged));
}

// Only whole numbers make classes of a lone output's values.
bool has_class_label(const Example& example, const Encoding& encoding) {
  return !encoding.labels.empty() && example.label && example.label->size() == 1 &&
         parse_integer(trim(example.label->front()));
}

}  // namespace

Path EncodedData::write_calibration() const {
  Path file = scratch->folder() / "calibration.safetensors";
  const std::size_t count = dataset.size() - judged;
  static_cast<void>(Batches(dataset, {judged, count, count}).write(0, Padding::longest, file));
  return file;
}

Detokenizer detokenizer_of(const Checkpoint& checkpoint, PythonPool& pythons) {
  return [&](const std::vector<Tokens>& tokens) {
    return pythons.ask<Texts>(checkpoint, Decode{tokens}).texts;
  };
}

EncodedData encode_data(const DataFiles& files, const Checkpoint& checkpoint,
                        std::optional<int> seq, const SetupContext& setup, PythonPool& pythons) {
  const DataSource source = setup.plan.data.value_or(DataSource());
  const Signature& model = checkpoint.signature;
  Head head = model.head.value_or(Head());
  const bool calibrates = anyone_calibrates(setup);

  auto scratch = std::make_unique<Scratch>(setup.paths.scratch);
  const Encode request{rows_of(files, setup.plan),
                       seq ? seq : model.max_tokens,
                       setup.ships,
                       scratch->folder(),
                       source.prompt,
                       calibrates ? kCalibrationExamples : 0};
  EncodeReply reply = encode_examples(request, checkpoint, setup, pythons);
  Encoding& encoding = reply.encoding;

  encoding.outputs = model.outputs;
  if (encoding.retrieval)
    head.name = head.answer == AnswerKind::embedding ? "retrieval" : "reranking";

  std::unique_ptr<Scorer> scorer;
  Answers labels;
  Dataset dataset(scratch->folder(), encoding, [&](const Example& example) {
    if (!scorer) {
      if (head.answer == AnswerKind::outputs && has_class_label(example, encoding)) {
        head.name = "classification";
        head.answer = AnswerKind::one_class;
      }
      scorer = source.metric ? own_metric_scorer(*source.metric, encoding, checkpoint, setup)
                             : make_scorer(head.answer, encoding);
    }
    if (example.label || encoding.retrieval) labels.push_back(scorer->label_of(example));
  });

  // A search needs every document in its place, so those that calibrate are repeats at the end.
  std::size_t judged = dataset.size() - std::min(request.spare, dataset.size() / 2);
  std::vector<std::size_t> order(dataset.size());
  std::iota(order.begin(), order.end(), 0);
  if (!encoding.retrieval) {
    judged = count_judged(dataset.size(), source, calibrates);
    arrange_for_use(order, judged, head, setup.plan.seed);
  }
  dataset.rearrange(order);
  std::optional<Answers> judging_labels;
  if (labels.size() == dataset.size()) {
    Answers& kept = judging_labels.emplace();
    for (const std::size_t index : std::span(order).first(judged))
      kept.push_back(std::move(labels[index]));
  }
  return {std::move(scratch), std::move(dataset),        files.revision, head,
          std::move(scorer),  std::move(judging_labels), judged,         reply.seconds_each,
          reply.skipped};
}

}  // namespace mlrace
