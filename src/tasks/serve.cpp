#include "tasks/serve.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "tasks/generate.hpp"

namespace mlrace {
namespace {

template <auto Member>
Figure served(const Result& result) {
  return result.serving ? Figure(*result.serving.*Member) : std::nullopt;
}

template <auto Member, auto Percentile>
Figure served_percentile(const Result& result) {
  return result.serving ? (*result.serving.*Member).*Percentile : std::nullopt;
}

constexpr FigureSpec kTtft{"ttft_ms", served_percentile<&Serving::ttft_ms, &Percentiles::median>,
                           "ttft", "ms"};
constexpr FigureSpec kTtftP95{"ttft_p95_ms",
                              served_percentile<&Serving::ttft_ms, &Percentiles::p95>,
                              "ttft p95",
                              "",
                              {"", format_number, 3}};
constexpr FigureSpec kTpot{"tpot_ms", served_percentile<&Serving::tpot_ms, &Percentiles::median>,
                           "tpot", "ms"};
constexpr FigureSpec kTokenRate{
    "tokens_per_s", served<&Serving::tokens_per_s>, "", "tok/s", {"", format_number, 2}};
constexpr FigureSpec kGoodput{"goodput", served<&Serving::goodput>, "goodput", ""};
constexpr FigureSpec kFailed{"failed", served<&Serving::failed>, "failed", "", {"", format_whole}};

class ServeTask final : public TaskDefinition {
 public:
  ServeTask()
      : TaskDefinition({.id = Task::named("serve"),
                        .parameters = {kTokensToGenerate},
                        .takes_api = false,
                        .uses_head = true,
                        .is_served = true}) {}

  [[nodiscard]] std::optional<std::string> refuses_model(const Signature& model) const override {
    if (model.family == Family::decoder || model.family == Family::encoder) return std::nullopt;
    return fmt::format("servers run decoders and text encoders, and {} is neither",
                       model.model_type);
  }

  [[nodiscard]] std::string_view throughput_unit(const Case& /*spec*/) const override {
    return "requests/s";
  }

  [[nodiscard]] std::vector<FigureSpec> speed_figures(const Case& spec) const override {
    if (!spec.new_tokens) return {figure::kP95, figure::kP99, kGoodput, kFailed};
    return {figure::kP95, kTtft, kTtftP95, kTpot, kTokenRate, kGoodput, kFailed};
  }

  [[nodiscard]] std::optional<std::string> doubt(const CaseResult& outcome) const override {
    const auto is_unpaused = [](const Result& result) {
      return result.status == Status::ok && result.stack == Catalogue::kUrl;
    };
    if (std::ranges::none_of(outcome.results, is_unpaused)) return std::nullopt;
    return "with URLs not paused";
  }
};

}  // namespace

const TaskDefinition& serve_task() {
  static const ServeTask task;
  return task;
}

}  // namespace mlrace
