#include <algorithm>

#include "agreement/compare_training.hpp"
#include "tasks/limits.hpp"
#include "tasks/table.hpp"
#include "workloads/mixed_shapes.hpp"
#include "workloads/tensors/training_data.hpp"

namespace mlrace {
namespace {

bool reads_text(const Checkpoint& checkpoint) {
  return contains(checkpoint.signature.recipe.names, "input_ids");
}

// A step on made-up tensors, or with the user's data a pass over a few typical batches.
class TrainingCase final : public WorkerCase {
 public:
  TrainingCase(const CaseContext& context, CaseResources& resources, const TrainingData* data,
               bool has_mixed_shapes)
      : WorkerCase(context, resources), data_(data) {
    constexpr std::size_t kOfMixedShapes = 4;
    if (data != nullptr) {
      const std::size_t count = has_mixed_shapes ? kOfMixedShapes : 1;
      timed_ = data->batches(context.spec)
                   .sample(std::min(count, context.grading.most_batches.value_or(count)),
                           context.setup.plan.seed);
      resources.pass_for = std::bind_front(&TrainingCase::pass_for, this);
    }
    if (context.grading.checks_drift) {
      drift_ = make_drift_comparator(!traits_of(context.spec.task).trains_all_weights,
                                     std::max<std::size_t>(1, timed_.size()));
    }
  }

  std::optional<Failure> write_inputs(const WorkerSpec& tester) override {
    return data_ == nullptr ? WorkerCase::write_inputs(tester) : std::nullopt;
  }
  std::vector<Path> batches() override {
    return data_ == nullptr ? std::vector<Path>() : pass_for(/*needs_buckets=*/false).batches;
  }

  [[nodiscard]] const Comparator& comparator() const override {
    return drift_ ? *drift_ : WorkerCase::comparator();
  }

  void add_grader(Race& race) override { race.batches = std::max<std::size_t>(1, timed_.size()); }

  void add_details(CaseResult& outcome, const Signature& model) override {
    WorkerCase::add_details(outcome, model);
    if (data_ != nullptr) outcome.data = data_->use(context().spec, timed_.size());
  }

 private:
  const TimedPass& pass_for(bool needs_buckets) {
    const auto [pass, is_new] = passes_.try_emplace(needs_buckets);
    if (!is_new) return pass->second;
    pass->second.strip_padding = [](const Path& /*loss*/) {};
    for (const std::size_t index : timed_) {
      const Path& file = pass->second.batches.emplace_back(
          resources().scratch / fmt::format("batch-{}-{}.safetensors", passes_.size(), index));
      data_->write(context().spec, index, needs_buckets ? Padding::buckets : Padding::longest,
                   file);
    }
    return pass->second;
  }

  const TrainingData* data_;
  std::vector<std::size_t> timed_;
  std::map<bool, TimedPass> passes_;
  std::unique_ptr<Comparator> drift_;
};

class TrainingWorkload final : public Workload {
 public:
  void fit_worker(WorkerSpec& worker, const Stack& stack, const Checkpoint& checkpoint,
                  const Plan& plan) const override {
    if (keeps_lengths(plan, checkpoint) && reads_text(checkpoint)) {
      fit_to_mixed_shapes(worker, stack,
                          contains(checkpoint.signature.recipe.names, "attention_mask"));
    }
  }

  void prepare(const Preparation& model) override {
    if (!model.checkpoint || !model.data) return;
    const Checkpoint& checkpoint = *model.checkpoint;
    if (!checkpoint.signature.recipe.described.empty()) {
      throw InputError("{} makes its own inputs for training; drop --data", checkpoint.name);
    }
    for (const Case& spec : model.setup.plan.cases_of(checkpoint.name)) {
      if (!why_too_long(checkpoint.signature, spec))
        data_.try_emplace(spec.seq, model, checkpoint, *model.data, spec.seq);
    }
  }

  [[nodiscard]] bool follows_recipe() const override { return data_.empty(); }

  std::unique_ptr<WorkerCase> start_case(const CaseContext& context,
                                         CaseResources& resources) override {
    const auto found = data_.find(context.spec.seq);
    return std::make_unique<TrainingCase>(context, resources,
                                          found == data_.end() ? nullptr : &found->second,
                                          context.checkpoint && reads_text(*context.checkpoint));
  }

 private:
  std::map<std::optional<int>, TrainingData> data_;  // By the sequence length.
};

}  // namespace

std::shared_ptr<Workload> training_workload() { return std::make_shared<TrainingWorkload>(); }

}  // namespace mlrace
