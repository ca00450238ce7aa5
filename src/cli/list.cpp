#include "cli/command.hpp"
#include "cli/output.hpp"
#include "domain/json.hpp"
#include "store/store.hpp"
#include "support/json.hpp"

namespace mlrace::cli {
namespace {

int list(const Invocation& invocation) {
  Table table{{{"run"}, {"cases", true}, {"command"}}};
  Json json = Json::array();
  const Store store(invocation.context().paths.store, Store::Access::read);
  for (const RunSummary& run : store.list()) {
    table.rows.push_back({{run.id, fmt::format("{}/{}", run.finished_cases, run.planned_cases)},
                          run.finished_cases < run.planned_cases ? Tone::warning : Tone::plain,
                          run.imported ? "imported from " + run.imported->file : run.command});
    json.push_back({{"run", run.id},
                    {"started", run.started},
                    {"command", run.command},
                    {"planned_cases", run.planned_cases},
                    {"finished_cases", run.finished_cases},
                    {"imported", run.imported}});
  }
  const Block none = Paragraph{"There are no runs yet. Try: mlrace run tiny-bert"};
  print_listing(invocation.options, {json.empty() ? none : table}, json);
  return kSuccess;
}

}  // namespace

Subcommand list_command() {
  return {"list", "List the stored runs, newest first", {}, {kListingFormatOption}, "  mlrace list",
          list};
}

}  // namespace mlrace::cli
