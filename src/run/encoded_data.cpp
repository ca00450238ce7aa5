#include "run/encoded_data.hpp"

#include <algorithm>

#include "models/fetch.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

constexpr std::size_t kCalibrationExamples = 16;

DataFiles download_data(const DataSource& source, const SetupContext& setup, PythonPool& pythons) {
  const Path python = pythons.for_job(setup.catalogue.needs_of("hub"));
  setup.progress.stage("Fetching " + source.name);
  const std::size_t colon = source.location.find(':');
  const Json reply = pythons.ask(
      python, {{"op", "hub_dataset"},
               {"repo", source.location.substr(0, colon)},
               {"part", colon == std::string::npos ? "" : source.location.substr(colon + 1)},
               {"revision", source.revision}});
  const auto files = reply.at("files").get<Strings>();
  return {{files.begin(), files.end()}, reply.at("commit")};
}

DataFiles find_data(const Path& path) try {
  if (!is_directory(path)) return {{path}, digest_files(path.parent_path(), {path.filename()})};
  Strings names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (entry.is_regular_file()) names.push_back(entry.path().lexically_relative(path));
  }
  std::ranges::sort(names);
  return {{path}, digest_files(path, names)};
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError("cannot read {}: {}", path.string(), error.code().message());
}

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

// Examples from beyond the limit calibrate if there are any, and else the last few.
std::size_t count_judged(std::size_t examples, const DataSource& source, bool calibrates) {
  if (!calibrates) return examples;
  if (source.limit && examples > *source.limit) return *source.limit;
  const std::size_t apart = std::min(kCalibrationExamples, examples / 4);
  if (apart == 0) throw InputError("{} has too few examples to calibrate on some", source.name);
  return examples - apart;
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

DataFiles fetch_data(const DataSource& source, const SetupContext& setup, PythonPool& pythons) {
  DataFiles files =
      source.is_on_hub ? download_data(source, setup, pythons) : find_data(source.location);
  if (source.revision.value_or(files.revision) != files.revision) {
    throw InputError("{} has changed since the run began; start a new run", source.name);
  }
  return files;
}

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
                                     {"keeps_raw", setup.ships},
                                     {"max_tokens", seq ? seq : model.max_tokens},
                                     {"output", scratch->folder()}},
                                    python, setup, pythons);
  const Encoding encoding{source.name, reply.at("labels").get<Strings>(),
                          reply.at("pad_values").get<std::map<std::string, std::int64_t>>(),
                          reply.at("pads_left"), reply.at("special_tokens").get<Tokens>()};

  const auto scorer = make_scorer(head.answer, encoding);
  Answers labels;
  Dataset dataset(scratch->folder(), encoding, [&](const Example& example) {
    if (example.label) labels.push_back(scorer->label_of(example));
  });
  const std::size_t judged = count_judged(dataset.size(), source, calibrates);
  const bool has_labels = labels.size() == dataset.size();
  labels.resize(judged);
  return {std::move(scratch),
          std::move(dataset),
          files.revision,
          python,
          head,
          has_labels ? std::optional(std::move(labels)) : std::nullopt,
          judged,
          Seconds(reply.at("seconds_each").get<double>())};
}

}  // namespace mlrace
