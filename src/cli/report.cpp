#include <algorithm>

#include "app/results.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "report/page.hpp"

namespace mlrace::cli {
namespace {

int report(const Invocation& invocation) {
  const Context context = invocation.context();
  const std::string file = invocation.options.text(option::kOutput).value_or("report.html");
  if (!is_standard_output(file)) require_writable(user_path(file));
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
  const std::string page = render_page(std::move(runs), context.paths.data);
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
          {option::kOutput.described_as("FILE", "Output",
                                        "Where to write it, or - (default: report.html)")},
          "  mlrace report last\n"
          "  mlrace report results/*.json --output history.html",
          report};
}

}  // namespace mlrace::cli
