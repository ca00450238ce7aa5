#include "report/next_steps.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "tasks/table.hpp"

namespace mlrace {
namespace {

void add_command(Document& document, std::string purpose, std::string command) {
  document.emplace_back(Paragraph{std::move(purpose)});
  document.emplace_back(Paragraph{std::move(command), Tone::command});
}

// A race ends as soon as it is settled, so a budget well above the estimate costs nothing.
std::string budget_for(double needed_s) {
  constexpr double kSafety = 3;
  constexpr double kMinute = 60;
  const double seconds = kSafety * needed_s;
  if (seconds > kMinute) return fmt::format("{:.0f}m", std::ceil(seconds / kMinute));
  return fmt::format("{:.0f}s", 10 * std::ceil(seconds / 10));
}

std::optional<std::string> tune_command(const Run& run) {
  if (run.plan.models.size() != 1) return std::nullopt;
  const Model& model = run.plan.models.front();
  const CaseResult& outcome = run.cases.begin()->second;
  const bool is_checkpoint =
      model.origin == ModelOrigin::hub || model.origin == ModelOrigin::folder;
  const bool is_as_trained =
      model.weights == Weights::pretrained && !model.layers && model.overrides.empty();
  const auto flags = definition_of(outcome.spec.task).tune_flags(outcome, run.plan);
  if (!is_checkpoint || !is_as_trained || !flags || outcome.spec.on_gpu()) return std::nullopt;
  return fmt::format("mlrace tune {} {} --output bundle", shell_quote(model.name), *flags);
}

}  // namespace

Document how_to_settle(const Run& run) {
  std::size_t unresolved = 0;
  double needed_s = 1;
  for (const auto& [position, outcome] : run.cases) {
    if (!outcome.can_go_on() || outcome.results.front().node) continue;
    ++unresolved;
    needed_s = std::max(needed_s, outcome.verdict.needs_s.value_or(outcome.timing_s.value_or(0)));
  }
  Document document;
  if (unresolved == 0 || run.imported) return document;
  add_command(
      document,
      run.cases.size() == 1 ? "To settle it, go on from its samples:"
                            : fmt::format("To settle {}, go on from the samples:",
                                          count_of(unresolved, "unresolved case")),
      fmt::format("mlrace resume {} --budget {}", shell_quote(run.id), budget_for(needed_s)));
  return document;
}

// PyTorch at its defaults needs none.
Document how_to_take_it(const Run& run) {
  if (run.imported || run.cases.size() != 1) return {};
  const CaseResult& outcome = run.cases.begin()->second;
  if (!outcome.verdict.choice || !outcome.verdict.is_contested()) return {};
  const auto chosen =
      std::ranges::find(run.plan.contenders, outcome.verdict.choice->name, &Contender::name);
  if (chosen == run.plan.contenders.end() || !chosen->has_recipe ||
      (chosen->stack == Catalogue::kReference && chosen->options.empty() &&
       as_run_by(*chosen, outcome.spec).precision == Precision::fp32))
    return {};
  Document document;
  add_command(document, fmt::format("To get {} as a Python file:", chosen->name),
              fmt::format("mlrace recipe {} --output recipe.py", shell_quote(run.id)));
  return document;
}

Document next_steps(const Run& run) {
  if (run.imported || run.tuning) return {};
  Document document = how_to_settle(run);
  std::ranges::move(how_to_take_it(run), std::back_inserter(document));
  if (const auto tune = tune_command(run)) {
    add_command(document,
                "To tune the native runtimes, and bundle the fastest for shipping:", *tune);
  } else if (document.empty()) {
    add_command(document, "To check a later run against this one:",
                fmt::format("mlrace compare {} last", shell_quote(run.id)));
  }
  return document;
}

}  // namespace mlrace
