#include "workloads/generate/generate_workload.hpp"

#include <climits>

#include "workloads/generate/passage_grader.hpp"

namespace mlrace {
namespace {

// The rise in perplexity that is accepted unless the user sets a limit.
constexpr double kUsualRise = 0.05;

// Most frameworks keep the cache in the type that they compute in.
double usual_cache_bits(const Precision& precision) {
  return precision == Precision::bf16 || precision == Precision::fp16 ? 16 : 32;
}

class PromptCase : public WorkerCase {
 public:
  using WorkerCase::WorkerCase;

  // Any tokens make a prompt, so none need be tried.
  std::optional<Failure> write_inputs(const WorkerSpec& /*tester*/) override {
    if (const auto& checkpoint = context().checkpoint)
      mlrace::write_inputs(checkpoint->signature.recipe, context().spec, place_inputs());
    return std::nullopt;
  }

  void add_sizes(Result& result, const WorkerSpec& worker, const Signature& model,
                 const Case& spec) const override {
    const DecoderSize decoder = model.decoder.value_or(DecoderSize());
    add_weight_sizes(result, worker, decoder.parameters);
    if (decoder.cache_values == 0) return;
    const auto told = setting_of(result.effective, setting::kCacheBits);
    const double bits = told ? static_cast<double>(*told) : usual_cache_bits(spec.precision);
    const double tokens =
        static_cast<double>(spec.batch) * (spec.seq.value_or(0) + spec.new_tokens.value_or(0));
    result.generated.cache_mib =
        tokens * decoder.cache_values * bits / CHAR_BIT / static_cast<double>(kMiB);
  }
};

class PerplexityCase final : public PromptCase {
 public:
  PerplexityCase(const CaseContext& context, CaseResources& resources, const Checkpoint& checkpoint,
                 Passage& passage)
      : PromptCase(context, resources),
        checkpoint_(checkpoint),
        passage_(passage),
        grader_(passage, context.spec, context.candidates(), context.setup.progress) {}

  void add_grader(Race& race) override {
    race.grader = &grader_;
    if (!race.rules.max_error) race.rules.max_drop = race.rules.max_drop.value_or(kUsualRise);
  }

  void add_details(CaseResult& outcome, const Signature& model) override {
    PromptCase::add_details(outcome, model);
    const std::optional<Path>& inputs = resources().inputs;
    if (!inputs) return;
    outcome.passage = passage_.use;
    if (outcome.complete) add_samples(outcome, *inputs);
  }

 private:
  void add_samples(CaseResult& outcome, const Path& inputs) const try {
    resources().pool.pause_running();
    grader_.add_samples(outcome, inputs, [&](const std::vector<Tokens>& tokens) {
      return continuations_of(tokens, checkpoint_, context().pythons);
    });
  } catch (const Error& error) {
    context().setup.progress.note(fmt::format("No samples: {}", error.what()));
  }

  const Checkpoint& checkpoint_;
  const Passage& passage_;
  PassageGrader grader_;
};

}  // namespace

void GenerateWorkload::prepare(const Preparation& model) {
  if (model.checkpoint)
    passage_ = read_passage(*model.checkpoint, model.data, model.setup, model.pythons);
}

std::unique_ptr<WorkerCase> GenerateWorkload::start_case(const CaseContext& context,
                                                         CaseResources& resources) {
  if (!passage_ || !context.checkpoint || !context.grading.is_wanted)
    return std::make_unique<PromptCase>(context, resources);
  return std::make_unique<PerplexityCase>(context, resources, *context.checkpoint, *passage_);
}

std::shared_ptr<Workload> generate_workload() { return std::make_shared<GenerateWorkload>(); }

}  // namespace mlrace
