#include "workloads/predict/predict_workload.hpp"

#include <algorithm>

#include "formats/checksum.hpp"
#include "quality/batch_outputs.hpp"
#include "quality/proof.hpp"
#include "tasks/limits.hpp"
#include "tasks/table.hpp"
#include "workloads/mixed_shapes.hpp"

namespace mlrace {
namespace {

class ExamplesCase final : public WorkerCase {
 public:
  ExamplesCase(const CaseContext& context, CaseResources& resources, const Checkpoint& checkpoint,
               const EncodedData& encoded, DataGrades& grades)
      : WorkerCase(context, resources),
        checkpoint_(checkpoint),
        data_(encoded, context.spec, checkpoint.signature,
              {context.setup.plan.seed, context.grading.most_batches}, resources.scratch),
        grades_(grades) {
    resources.pass_for = std::bind_front(&CaseData::pass_for, &data_);
  }

  // Each runner asks for the batches in the padding that it needs.
  std::optional<Failure> write_inputs(const WorkerSpec& /*tester*/) override {
    return std::nullopt;
  }
  std::vector<Path> batches() override { return data_.pass_for(/*needs_buckets=*/false).batches; }

  [[nodiscard]] const Comparator& comparator() const override {
    return pass_comparator(data_.encoded().head);
  }

  void add_grader(Race& race) override {
    race.batches = data_.use().batches;
    if (!context().grading.is_wanted) return;
    note_if_too_few();
    const SetupContext& setup = context().setup;
    race.grader = &grader_.emplace(
        data_, grades_, context().spec, context().candidates(), context().grading.includes_fp32,
        detokenizer_of(checkpoint_, context().pythons), resources().scratch, setup.progress);
  }

  void add_details(CaseResult& outcome, const Signature& model) override {
    WorkerCase::add_details(outcome, model);
    outcome.data = data_.use();
  }

 private:
  // A search says this once, for all its stages.
  void note_if_too_few() const {
    const Plan& plan = context().setup.plan;
    const auto& limit = plan.rules.max_drop;
    if (!limit || context().grading.candidates || plan.lossy_contenders(context().spec) == 0)
      return;
    if (const auto lack = why_too_few(data_.encoded().graded(), context().candidates(), *limit))
      context().setup.progress.note(*lack);
  }

  const Checkpoint& checkpoint_;
  CaseData data_;
  DataGrades& grades_;
  std::optional<DataGrader> grader_;
};

}  // namespace

void PredictWorkload::fit_worker(WorkerSpec& worker, const Stack& stack,
                                 const Checkpoint& checkpoint, const Plan& plan) const {
  const auto& head = checkpoint.signature.head;
  if (keeps_lengths(plan, checkpoint) && head && head->has_mixed_shapes)
    fit_to_mixed_shapes(worker, stack, head->pads_exactly);
}

void PredictWorkload::prepare(const Preparation& model) {
  if (!model.checkpoint || !model.data) return;
  Checkpoint& checkpoint = *model.checkpoint;
  if (!checkpoint.signature.head) {
    throw InputError("{} cannot answer --data: {}", checkpoint.name,
                     checkpoint.signature.why_no_head);
  }
  for (const Case& spec : model.setup.plan.cases_of(checkpoint.name)) {
    if (data_.contains(spec.seq) || why_too_long(checkpoint.signature, spec)) continue;
    EncodedData data = encode_data(*model.data, checkpoint, spec.seq, model.setup, model.pythons);
    if (data.judged < data.dataset.size() && !checkpoint.calibration) {
      checkpoint.calibration = data.write_calibration();
      checkpoint.calibration_identity = checksum_of(*checkpoint.calibration);
    }
    data_.emplace(spec.seq, std::move(data));
  }
}

// A native reference runs the graph of the whole model.
void PredictWorkload::fit_reference(Case& spec) const {
  if (!data_.empty()) spec.task = predict_task().traits().id;
}

std::unique_ptr<WorkerCase> PredictWorkload::start_case(const CaseContext& context,
                                                        CaseResources& resources) {
  const EncodedData* data = data_for(context.spec);
  if (data == nullptr || !context.checkpoint)
    return std::make_unique<WorkerCase>(context, resources);
  return std::make_unique<ExamplesCase>(context, resources, *context.checkpoint, *data,
                                        grades_[describe_shape(context.spec)]);
}

const EncodedData* PredictWorkload::data_for(const Case& spec) const {
  return data_.contains(spec.seq) ? &data_.at(spec.seq) : nullptr;
}

std::shared_ptr<Workload> predict_workload() { return std::make_shared<PredictWorkload>(); }

}  // namespace mlrace
