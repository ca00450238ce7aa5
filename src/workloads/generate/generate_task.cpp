#include <fmt/format.h>

#include "agreement/compare_tokens.hpp"
#include "domain/catalogue.hpp"
#include "domain/figures.hpp"
#include "stats/describe.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {
namespace {

std::optional<Call> prefill_of(const Call& call) {
  if (!call.first_token) return std::nullopt;
  return Call{*call.first_token};
}

std::optional<Call> decoding_of(const Call& call) {
  if (!call.first_token || call.wall <= *call.first_token) return std::nullopt;
  return Call{call.wall - *call.first_token};
}

// An imported case may not tell its number of new tokens, and then has no figures by the token.
class GenerateTask final : public TaskDefinition {
 public:
  GenerateTask()
      : TaskDefinition({.id = Task::named("generate"),
                        .parameters = {kTokensToGenerate},
                        .options = {option::kData, option::kChat},
                        .takes_api = false,
                        .part = ModelPart::with_head}) {}

  [[nodiscard]] std::vector<Case> plan_steps(const Case& step,
                                             const Options& options) const override {
    if (options.has(option::kData) && options.has(option::kLabelColumn))
      throw InputError("--task generate scores texts, which need no labels; drop --label-column");
    return {step};
  }

  // A language model is scored on mlrace's own text, if there is no other.
  void plan_rules(Plan& plan, const Options& options) const override {
    if (plan.models.empty()) TaskDefinition::plan_rules(plan, options);
  }

  // Mixed precision keeps fp32 weights, and the time of decoding goes into reading the weights.
  [[nodiscard]] bool gains_from(const Precision& precision) const override {
    return precision != Precision::mixed_bf16 && precision != Precision::mixed_fp16;
  }

  // The perplexity of seeded weights says nothing, so they read text only on request.
  [[nodiscard]] Preprocessing preprocessing(const Model& model, const Plan& plan) const override {
    const bool reads = model.weights == Weights::pretrained || plan.asks_for_text();
    return reads ? Preprocessing::tokenizer : Preprocessing::none;
  }

  [[nodiscard]] Strings named_inputs(const InputRecipe& recipe) const override {
    Strings names = recipe.names;
    std::erase(names, "decoder_input_ids");  // Those are the output.
    return names;
  }

  // Each row is full. It repeats one of the user's texts, or goes on where the last left the prose.
  [[nodiscard]] TokenBatch text(const InputRecipe& recipe, std::size_t rows,
                                std::size_t length) const override {
    if (recipe.texts.empty() && recipe.prose.empty()) return {};
    const PromptFrame frame = length > recipe.frame.size() ? recipe.frame : PromptFrame();
    const std::size_t room = length - frame.size();
    Tokens ids;
    for (std::size_t row = 0; row < rows; ++row) {
      const bool is_own = !recipe.texts.empty();
      const Tokens& text = is_own ? recipe.texts[row % recipe.texts.size()] : recipe.prose;
      const std::size_t first = is_own ? 0 : row * room;
      ids.insert(ids.end(), frame.before.begin(), frame.before.end());
      for (std::size_t at = first; at < first + room; ++at) ids.push_back(text[at % text.size()]);
      ids.insert(ids.end(), frame.after.begin(), frame.after.end());
    }
    return {std::move(ids), Tokens(rows * length, 1)};
  }

  [[nodiscard]] std::optional<std::string> tune_flags(const CaseResult& outcome,
                                                      const Plan& plan) const override {
    if (!outcome.passage || outcome.spec.batch > 1) return std::nullopt;
    return fmt::format(
        "--task generate{}{}", plan.chat ? " --chat" : "",
        outcome.max_drop ? fmt::format(" --max-drop {:g}%", 100 * *outcome.max_drop) : "");
  }

  [[nodiscard]] std::optional<std::string> refuses_model(const Signature& model) const override {
    if (model.generates()) return std::nullopt;
    return fmt::format("{} is not a model that generates", model.model_type);
  }

  [[nodiscard]] std::optional<std::string> refuses_stack(const Stack& stack,
                                                         const Signature& model) const override {
    if (stack.coverage.generates_with.empty() ||
        contains(stack.coverage.generates_with, model.family))
      return std::nullopt;
    return fmt::format("{} generates only with a {}", stack.name,
                       enumerate(names_of_all(stack.coverage.generates_with), "or"));
  }

  [[nodiscard]] const Comparator& comparator() const override { return token_comparator(); }

  [[nodiscard]] std::string_view throughput_unit(const Case& spec) const override {
    return spec.new_tokens ? "tokens/s" : TaskDefinition::throughput_unit(spec);
  }

  [[nodiscard]] double items_per_step(const Case& spec) const override {
    return static_cast<double>(spec.batch) * spec.new_tokens.value_or(1);
  }

  void add_figures(Result& result, const Case& spec, std::span<const Call> calls) const override {
    const int later_tokens = spec.new_tokens.value_or(1) - 1;
    if (later_tokens == 0) {
      result.generated.first_token_ms = result.latency_ms.median;
      return;
    }

    std::vector<double> first_token_ms;
    std::vector<double> decode_ms;
    for (const Call& call : calls) {
      if (!call.first_token) continue;
      first_token_ms.push_back(to_ms(*call.first_token));
      decode_ms.push_back(to_ms(call.wall - *call.first_token));
    }
    if (first_token_ms.empty()) return;

    result.generated.first_token_ms = stats::median(first_token_ms);
    const Seconds decoding = Milliseconds(stats::median(decode_ms));
    if (decoding.count() > 0)
      result.generated.decode_tokens_per_s = spec.batch / decoding.count() * later_tokens;
  }

  [[nodiscard]] std::vector<StepPart> parts(const Case& spec) const override {
    if (spec.new_tokens.value_or(1) == 1) return {};
    return {{"prefill", prefill_of}, {"decode", decoding_of}};
  }

  [[nodiscard]] std::vector<FigureSpec> speed_figures(const Case& spec) const override {
    if (!spec.new_tokens) return TaskDefinition::speed_figures(spec);
    return {figure::kFirstToken, figure::kDecodeRate};
  }
};

}  // namespace

const TaskDefinition& generate_task() {
  static const GenerateTask task;
  return task;
}

}  // namespace mlrace
