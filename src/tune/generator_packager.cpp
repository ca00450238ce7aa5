#include "tune/generator_packager.hpp"

#include "tasks/limits.hpp"
#include "tasks/table.hpp"
#include "tune/generation_check.hpp"
#include "workloads/generate/generate_workload.hpp"

namespace mlrace {
namespace {

class GeneratorPackager final : public Packager {
 public:
  void check_plan(const Plan& plan, Goal goal) const override {
    if (plan.rules.max_error) {
      throw InputError(
          "a language model's limit is on perplexity; use --max-drop, not --max-error");
    }
    if (plan.cases.at(0).batch > 1 || goal != Goal::latency)
      throw InputError("a bundle generates for one prompt at a time; drop --batch and --goal");
  }

  // A decoder has one graph for each precision.
  [[nodiscard]] std::vector<Variation> starts(const Stack& stack,
                                              const NativeWorker& /*native*/) const override {
    std::vector<Variation> all;
    for (const Precision& precision : stack.precisions) {
      if (!why_unsupported(stack, {.task = generate_task().traits().id, .precision = precision}))
        all.push_back({precision});
    }
    return all;
  }

  // A race has one prompt, so it cannot show what reuse gains.
  [[nodiscard]] std::optional<Contender> fit_start(Contender start,
                                                   const Stack& stack) const override {
    if (stack.options.contains("reuse")) start.options.try_emplace("reuse", "true");
    return start;
  }

  // A decoder cannot be calibrated.
  [[nodiscard]] std::vector<Variation> fallbacks(const NativeWorker& /*native*/) const override {
    return {};
  }

  [[nodiscard]] std::vector<Variation> tweaks(const NativeWorker& native) const override {
    return native.decoder_tweaks;
  }

  [[nodiscard]] bool compares_reduced_outputs() const override { return false; }

  [[nodiscard]] std::shared_ptr<Workload> workload() const override { return workload_; }

  void prepare(const PreparedModel& model, const SetupContext& setup, Tuning& tuning) override {
    if (workload_->passage() == nullptr || !model.checkpoint) return;

    processor_ = export_text_processor(*model.checkpoint, setup.plan.cases.at(0), setup);
    if (!tuning.max_drop) {
      tuning.advice =
          "Only fp32 was tried. With a limit such as --max-drop 5%, tune tries fewer bits too.";
    }
  }

  void add_files(const BundleParts& parts, const Path& folder, Manifest& manifest) const override {
    write_processor(processor_.rules, processor_.graphs, parts, folder, manifest);
    if (const auto draft = manifest.options.find("draft"); draft != manifest.options.end()) {
      std::filesystem::copy_file(draft->second, folder / "model/draft.gguf");
      draft->second = "draft.gguf";
    }
  }

  void check_draft(const Path& draft, const BundleParts& parts, const PreparedModel& /*model*/,
                   const SetupContext& setup, Tuning& tuning) const override {
    tuning.check = {.hard_texts = check_generation(draft, parts.checkpoint, parts.worker,
                                                   processor_.rules, parts.spec, setup),
                    .quality = tuning.result.quality.value_or(Quality())};
  }

 private:
  std::shared_ptr<GenerateWorkload> workload_ = std::make_shared<GenerateWorkload>();
  Processor<GenerationRules> processor_;
};

}  // namespace

std::unique_ptr<Packager> make_generator_packager() {
  return std::make_unique<GeneratorPackager>();
}

}  // namespace mlrace
