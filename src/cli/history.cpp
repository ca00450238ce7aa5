#include "app/results.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "report/history_report.hpp"
#include "support/json.hpp"

namespace mlrace::cli {
namespace {

int history(const Invocation& invocation) {
  check_listing_format(invocation.options);
  const std::vector<Run> runs =
      stored_runs({invocation.operands, tags_in(invocation.options)}, invocation.context());
  const std::vector<Series> all = trace_history(runs);
  print_listing(invocation.options, history_document(all), history_json(all));
  return kSuccess;
}

}  // namespace

Subcommand history_command() {
  return {"history",
          "Find the runs at which a contender's time changed for good",
          {"MODEL", kModelFilterHelp, 0, 1},
          {kTagFilter, kListingFormatOption},
          "  mlrace history\n"
          "  mlrace history gpt2 --tag branch=main",
          history};
}

}  // namespace mlrace::cli
