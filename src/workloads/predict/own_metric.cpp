#include "workloads/predict/own_metric.hpp"

#include <algorithm>
#include <cmath>

#include "provision/python_pool.hpp"
#include "provision/scratch.hpp"
#include "quality/batch_outputs.hpp"
#include "quality/outputs.hpp"
#include "stats/confidence.hpp"
#include "stats/describe.hpp"

namespace mlrace {
namespace {

struct AskMetric {
  Path file;
  std::vector<Path> outputs;  // The contender's, and then the reference's.
  bool has_names = false;
  std::vector<Strings> labels;
  Strings classes;
  std::uint64_t seed = 0;
  MLRACE_REQUEST("own_metric", file, outputs, has_names, labels, classes, seed)
};

struct MetricValues {
  std::vector<double> values;
  std::vector<double> drops;  // On resamples of the examples.
  MLRACE_FIELDS(values, drops)
};

// The bootstrap cannot see a loss that no example shows, so the bound adds what so few could hide.
void add_drop(Quality& quality, MetricValues& found, std::size_t candidates) {
  const double reference = quality.reference.emplace(found.values.back());
  const double drop = quality.drop.emplace(reference - found.values.front());
  if (found.drops.size() < 2)
    throw InputError("the metric fails on resamples of the examples; give more of them");
  stats::sort(found.drops);
  quality.drop_low = std::min(drop, stats::quantile(found.drops, stats::kReportingTail));
  const double high = quality.drop_high.emplace(
      std::max(drop, stats::quantile(found.drops, 1 - stats::kReportingTail)));
  const double seen =
      stats::normal_quantile(stats::kReportingTail / static_cast<double>(candidates)) *
      stats::standard_deviation(found.drops).value_or(0);
  const double unseen = stats::least_provable_difference(quality.examples, candidates) *
                        std::min(1.0, std::abs(reference));
  quality.drop_bound = std::max(high, drop + std::hypot(seen, unseen));
}

class OwnMetricScorer final : public OutputScorer {
 public:
  OwnMetricScorer(Path file, const Encoding& encoding, const Checkpoint& checkpoint,
                  const SetupContext& setup)
      : OutputScorer(encoding),
        file_(std::move(file)),
        setup_(setup),
        pythons_(setup),
        python_(pythons_.for_job(checkpoint.reference_needs.value_or(PythonNeeds()),
                                 checkpoint.name)) {}

  [[nodiscard]] Prediction read(const Output& output, const Example& example) const override {
    if (shape_.value_or(output.shape) != output.shape)
      throw InputError("--metric needs outputs of one shape, and those of {} have another",
                       example.place);
    shape_ = output.shape;
    return OutputScorer::read(output, example);
  }

  [[nodiscard]] Prediction label_of(const Example& example) const override {
    return example.label.value_or(Strings());
  }

  [[nodiscard]] Metric metric(bool /*has_labels*/) const override { return {Quality::kOwn}; }

  // The metric is no sum over the examples, so `amend` gives every figure.
  [[nodiscard]] Tallies tally(const Answers& answers, const Answers& /*truths*/,
                              bool /*are_labels*/) const override {
    return Tallies(answers.size());
  }

  void amend(Quality& quality, const Answers& answers, const Standards& standards) const override {
    const Scratch scratch(setup_.paths.scratch);
    AskMetric request{file_,
                      {write(answers, scratch.folder() / "own")},
                      !encoding().outputs.empty(),
                      {},
                      encoding().labels,
                      setup_.plan.seed};
    const bool is_paired = standards.reference != nullptr && standards.reference != &answers;
    if (is_paired)
      request.outputs.push_back(write(*standards.reference, scratch.folder() / "reference"));
    if (standards.labels != nullptr) {
      for (const Prediction& label : *standards.labels)
        request.labels.push_back(std::get<Strings>(label));
    }
    auto found = pythons_.ask<MetricValues>(python_, request);
    quality.value = found.values.at(0);
    if (standards.reference != nullptr) quality.reference = quality.value;
    if (is_paired) add_drop(quality, found, standards.candidates);
  }

 private:
  [[nodiscard]] Path write(const Answers& answers, const Path& file) const {
    std::vector<float> values;
    for (const Prediction& answer : answers)
      std::ranges::copy(std::get<std::vector<float>>(answer), std::back_inserter(values));
    Shape shape = shape_.value_or(Shape());
    shape.insert(shape.begin(), std::ssize(answers));
    write_tensors(file,
                  std::array{TensorSpan{"all", "F32", shape, std::as_bytes(std::span(values))}});
    if (!encoding().outputs.empty()) part_outputs(file, encoding().outputs);
    return file;
  }

  Path file_;
  const SetupContext& setup_;
  mutable PythonPool pythons_;
  Path python_;
  mutable std::optional<Shape> shape_;
};

}  // namespace

std::unique_ptr<Scorer> own_metric_scorer(const Path& file, const Encoding& encoding,
                                          const Checkpoint& checkpoint, const SetupContext& setup) {
  using enum AnswerKind;
  const Head head = checkpoint.signature.head.value_or(Head());
  if (encoding.retrieval || contains(std::array{entities, span, ctc, text}, head.answer))
    throw InputError("--metric needs outputs of one shape, which {} does not have; drop it",
                     encoding.retrieval ? "retrieval" : head.name);
  return std::make_unique<OwnMetricScorer>(file, encoding, checkpoint, setup);
}

}  // namespace mlrace
