#include <algorithm>

#include "analysis/cost.hpp"
#include "analysis/counterparts.hpp"
#include "app/results.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "report/page.hpp"

namespace mlrace::cli {
namespace {

// One price cannot be that of several machines, so there it only stands in for a missing one.
void price_runs(std::vector<Run>& runs, double price) {
  const Strings machines = machine_labels(runs);
  const bool is_one_machine = std::ranges::count(machines, machines.front()) == std::ssize(runs);
  for (Run& run : runs) {
    if (is_one_machine || !run.plan.price) apply_price(run, price);
  }
}

int report(const Invocation& invocation) {
  const Context context = invocation.context();
  const std::string file = invocation.options.text(option::kOutput).value_or("report.html");
  if (!is_standard_output(file)) require_writable(user_path(file));
  const Slo slo = slo_in(invocation.options);
  if (slo.ttft || slo.tpot) throw InputError("a report ranks by whole calls; give --slo a latency");
  std::vector<Run> runs;
  for (const std::string& name : invocation.operands) {
    Run run = find_run(name, Detail::samples, context);
    if (run.cases.empty())
      throw InputError("run {} has no results; try: mlrace resume {}", run.id, run.id);
    const auto is_same = [&](const Run& other) {
      return !run.imported && !other.imported && other.id == run.id;
    };
    if (std::ranges::none_of(runs, is_same)) runs.push_back(std::move(run));
  }
  if (const auto price = invocation.options.amount(option::kPrice)) price_runs(runs, *price);
  const std::string page = render_page(std::move(runs), context.paths.data, slo.latency);
  if (is_standard_output(file)) {
    print(page);
  } else {
    write_file(user_path(file), page);
    context.progress.note(fmt::format("Wrote {}; open it in a browser", file));
  }
  return kSuccess;
}

}  // namespace

Subcommand report_command() {
  constexpr int kMostRuns = 1000;
  return {"report",
          "Draw runs as one HTML page, which works offline",
          {"RUN", kRunHelp, 1, kMostRuns},
          {option::kPrice.described_as("AMOUNT", "Cost", "What the machine costs an hour"),
           option::kSlo.described_as("latency=TIME", "Cost",
                                     "Rank machines by cost only within this limit"),
           option::kOutput.described_as("FILE", "Output",
                                        "Where to write it, or - (default: report.html)")},
          "  mlrace report last\n"
          "  mlrace report results/*.json --output history.html",
          report};
}

}  // namespace mlrace::cli
