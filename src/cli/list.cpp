#include "app/results.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "domain/describe.hpp"
#include "domain/json.hpp"
#include "report/sentence.hpp"
#include "store/store.hpp"
#include "support/json.hpp"

namespace mlrace::cli {
namespace {

// A damaged run is listed all the same, so that it can be deleted.
Run load_what_is_readable(const Store& store, const RunSummary& listed) {
  try {
    return store.load(listed.id);
  } catch (const Error&) {
    return {};
  }
}

int list(const Invocation& invocation) {
  const RunFilter filter{invocation.operands, tags_in(invocation.options)};
  Json json = Json::array();
  const Store store(invocation.context().paths.store, Store::Access::read);
  const std::vector<RunSummary> all = store.list();
  Table table{{{"run"}, {"cases", true}, {"command, tags and answer"}}};
  for (const RunSummary& listed : all) {
    const Run run = load_what_is_readable(store, listed);
    if (!filter.admits(run)) continue;
    const std::optional<std::string> answer = answer_sentence(run);
    table.rows.push_back(
        {{listed.id, fmt::format("{}/{}", listed.finished_cases, listed.planned_cases)},
         listed.finished_cases < listed.planned_cases ? Tone::warning : Tone::plain,
         listed.imported ? "imported from " + listed.imported->file : listed.command});
    if (!run.plan.tags.empty())
      table.rows.push_back({{"", ""}, Tone::quiet, describe_tags(run.plan.tags)});
    if (answer) table.rows.push_back({{"", ""}, Tone::strong, *answer});
    json.push_back({{"run", listed.id},
                    {"started", listed.started},
                    {"command", listed.command},
                    {"tags", run.plan.tags},
                    {"answer", answer},
                    {"planned_cases", listed.planned_cases},
                    {"finished_cases", listed.finished_cases},
                    {"imported", listed.imported}});
  }
  const Block none = Paragraph{all.empty() ? "There are no runs yet. Try: mlrace run tiny-bert"
                                           : "No stored run has that model and those tags."};
  print_listing(invocation.options, {json.empty() ? none : table}, json);
  return kSuccess;
}

}  // namespace

Subcommand list_command() {
  return {"list",
          "List the stored runs and their answers, newest first",
          {"MODEL", kModelFilterHelp, 0, 1},
          {kTagFilter, kListingFormatOption},
          "  mlrace list\n  mlrace list gpt2 --tag branch=main",
          list};
}

}  // namespace mlrace::cli
