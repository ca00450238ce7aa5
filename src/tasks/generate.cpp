#include "tasks/generate.hpp"

#include <fmt/format.h>

#include "agreement/compare_tokens.hpp"
#include "domain/catalogue.hpp"
#include "domain/figures.hpp"
#include "stats/describe.hpp"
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
                        .takes_api = false,
                        .uses_head = true,
                        .takes_prompt = true,
                        .can_ship = true}) {}

  [[nodiscard]] std::optional<std::string> refuses_model(const Signature& model) const override {
    if (model.generates()) return std::nullopt;
    return fmt::format("{} is not a model that generates", model.model_type);
  }

  [[nodiscard]] std::optional<std::string> refuses_stack(const Stack& stack,
                                                         const Signature& model) const override {
    if (stack.generates_with.empty() || contains(stack.generates_with, model.family))
      return std::nullopt;
    return fmt::format("{} generates only with a {}", stack.name,
                       enumerate(names_of_all(stack.generates_with), "or"));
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
      result.first_token_ms = result.latency_ms.median;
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

    result.first_token_ms = stats::median(first_token_ms);
    const Seconds decoding = Milliseconds(stats::median(decode_ms));
    if (decoding.count() > 0)
      result.decode_tokens_per_s = spec.batch / decoding.count() * later_tokens;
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
