#include "tune/pipeline_packager.hpp"

#include <algorithm>

#include "quality/proof.hpp"
#include "tune/bundle_check.hpp"
#include "tune/library_judge.hpp"
#include "workloads/predict/predict_workload.hpp"

namespace mlrace {
namespace {

Bundle open_draft(const Path& draft) try {
  return Bundle(draft);
} catch (const BundleError& error) {
  throw Failure(Status::wrong_output, "{}", error.what());
}

class ForwardPackager final : public Packager {
 public:
  void prepare(const PreparedModel& model, const SetupContext& setup, Tuning& tuning) override {
    if (!model.checkpoint || !model.checkpoint->signature.head) return;
    const Signature& signature = model.checkpoint->signature;
    rules_ = {.reads = Medium::arrays, .answer = AnswerKind::outputs, .outputs = signature.outputs};
    tuning.library = judge_.emplace(*model.checkpoint, rules_, nullptr, setup).name();
  }

  void add_files(const BundleParts& parts, const Path& folder, Manifest& manifest) const override {
    if (!judge_) return;
    Pipeline rules = rules_;
    fit_batches(rules, parts.worker, parts.stack, parts.spec);
    write_processor(rules, {}, parts, folder, manifest);
  }

  void check_draft(const Path& draft, const BundleParts& parts, const PreparedModel& /*model*/,
                   const SetupContext& /*setup*/, Tuning& /*tuning*/) const override {
    if (judge_ && parts.spec.precision == Precision::fp32) judge_->check_answers(open_draft(draft));
  }

 private:
  Pipeline rules_;
  std::optional<LibraryJudge> judge_;
};

class PipelinePackager final : public Packager {
 public:
  void check_model(const Signature& model, const Case& spec) const override {
    const auto& head = model.head;
    if (head && spec.batch > 1 && head->has_mixed_shapes && !head->pads_exactly)
      throw InputError("padding would change the answers of {}; tune it for --batch 1",
                       spec.model.value_or(""));
  }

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
      tuning.too_few = why_too_few(data_->graded(), candidates, *tuning.max_drop);
    if (tuning.too_few) setup.progress.note(*tuning.too_few);
    processor_ = export_processor(*model.checkpoint, *data_, spec, setup);
    judge_ = std::make_unique<LibraryJudge>(*model.checkpoint, processor_.rules, data_, setup);
    tuning.library = judge_->name();
    if (tuning.library.empty()) judge_.reset();
  }

  [[nodiscard]] Strings texts_to_serve() const override {
    constexpr std::size_t kMost = 1000;
    Strings texts;
    if (data_ == nullptr || !processor_.rules.reads_text() ||
        !can_be_raced_as_server(data_->head.answer))
      return texts;
    for (const auto& example : data_->dataset.read(0, std::min(kMost, data_->judged)))
      texts.push_back(example.raw.texts.back());
    return texts;
  }

  [[nodiscard]] bool rehearses() const override { return judge_ != nullptr; }

  void check_rehearsal(const Path& draft) const override {
    const Bundle bundle = open_draft(draft);
    judge_->check_inputs(bundle);
    judge_->check_answers(bundle);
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
                            std::max<std::size_t>(1, model.grading.candidates.value_or(1)),
                            judge_ != nullptr};
    const Bundle bundle = open_draft(draft);
    BundleCheck& check = tuning.check.emplace(check_bundle(bundle, original, parts.spec, setup));
    if (!judge_) return;
    judge_->check_inputs(bundle);
    if (parts.spec.precision == Precision::fp32) judge_->check_answers(bundle);
    check.hard_texts = judge_->count_hard();

    if (parts.spec.on_gpu()) return;  // The library's call runs on the CPU.
    const Estimate speedup = judge_->race(bundle, setup.plan.cases.at(0).threads);
    if (!speedup.value) return;
    tuning.speedup = speedup;
    tuning.has_raced_library = true;
    if (speedup.high < 1)
      throw Failure(Status::wrong_output, "it has only {:.2f} of the speed of {}", *speedup.value,
                    judge_->name());
  }

 private:
  std::shared_ptr<PredictWorkload> workload_ = std::make_shared<PredictWorkload>();
  const EncodedData* data_ = nullptr;  // There whenever a candidate can race.
  Processor<Pipeline> processor_;
  std::unique_ptr<LibraryJudge> judge_;
};

}  // namespace

std::unique_ptr<Packager> make_pipeline_packager() { return std::make_unique<PipelinePackager>(); }

std::unique_ptr<Packager> make_forward_packager() { return std::make_unique<ForwardPackager>(); }

}  // namespace mlrace
