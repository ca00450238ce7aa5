#include "tune/pipeline_packager.hpp"

#include <algorithm>

#include "quality/proof.hpp"
#include "tune/bundle_check.hpp"
#include "workloads/predict/predict_workload.hpp"

namespace mlrace {
namespace {

class PipelinePackager final : public Packager {
 public:
  void check_plan(const Plan& plan, Goal /*goal*/) const override { require_data(plan); }

  [[nodiscard]] std::vector<Variation> starts(const Stack& /*stack*/,
                                              const NativeWorker& native) const override {
    std::vector<Variation> all = native.starts;
    std::ranges::copy(native.data_starts, std::back_inserter(all));
    return all;
  }

  [[nodiscard]] std::shared_ptr<Workload> workload() const override { return workload_; }

  void prepare(const PreparedModel& model, const SetupContext& setup, Tuning& tuning) override {
    const Case& spec = setup.plan.cases.at(0);
    data_ = workload_->data_for(spec);
    if (data_ == nullptr || !model.checkpoint) return;
    const std::size_t candidates = model.grading.candidates.value_or(0);
    if (tuning.max_drop && candidates > 0)
      tuning.too_few = why_too_few(data_->judged, candidates, *tuning.max_drop);
    if (tuning.too_few) setup.progress.note(*tuning.too_few);
    processor_ = export_processor(*model.checkpoint, *data_, spec, setup);
  }

  void add_files(const BundleParts& parts, const Path& folder, Manifest& manifest) const override {
    Pipeline rules = processor_.rules;
    fit_batches(rules, parts.worker, parts.stack, parts.spec);
    write_processor(rules, processor_.graphs, parts, folder, manifest);
  }

  void check_draft(const Path& draft, const BundleParts& parts, const PreparedModel& model,
                   const SetupContext& setup, Tuning& tuning) const override {
    if (!model.reference) return;
    const Original original{parts.checkpoint, std::get<WorkerSpec>(*model.reference), *data_,
                            std::max<std::size_t>(1, model.grading.candidates.value_or(1))};
    tuning.check = check_bundle(draft, original, parts.spec, setup);
  }

 private:
  std::shared_ptr<PredictWorkload> workload_ = std::make_shared<PredictWorkload>();
  const EncodedData* data_ = nullptr;  // There whenever a candidate can race.
  Processor<Pipeline> processor_;
};

}  // namespace

std::unique_ptr<Packager> make_pipeline_packager() { return std::make_unique<PipelinePackager>(); }

}  // namespace mlrace
