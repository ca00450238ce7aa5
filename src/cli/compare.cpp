#include "app/results.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "plan/planner.hpp"
#include "tasks/run_options.hpp"

namespace mlrace::cli {
namespace {

constexpr OptionSpec kDrift{"drift", "PERCENT", "Gate",
                            "Standard deviation between runs of the same code (default: 9%)"};

int compare(const Invocation& invocation) {
  const Context context = invocation.context();
  const Output output(invocation.options, context);
  Gate gate = plan_gate(invocation.options);
  gate.drift = invocation.options.percentage(kDrift);
  const Run before = find_run(invocation.operands.front(), Detail::results, context);
  const Run after = find_run(invocation.operands.back(), Detail::results, context);
  const Comparison comparison = compare_runs(before, after, gate);
  output.deliver(comparison);
  return status_of(comparison);
}

}  // namespace

Subcommand compare_command() {
  return {"compare",
          "Hold a later run against an earlier one",
          {"RUN", "The earlier and the later: each a run's id, last, or a file of results", 2, 2},
          {option::kFailIfSlower, option::kFailIfLarger, kDrift, option::kFormat, option::kOutput},
          "  mlrace compare 20261201 last\n"
          "  mlrace compare main.json last --fail-if-slower 5% --output summary.md",
          compare};
}

}  // namespace mlrace::cli
