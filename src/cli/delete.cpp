#include <set>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cluster/submit.hpp"
#include "store/store.hpp"

namespace mlrace::cli {
namespace {

int delete_runs(const Invocation& invocation) {
  const Context context = invocation.context();
  Store store(context.paths.store);
  // All first, so that a misspelt name deletes nothing and "last" stays the same run.
  std::set<std::string> ids;
  for (const std::string& name : invocation.operands) ids.insert(store.resolve(name));
  for (const std::string& id : ids) {
    remove_job_folder(id, context);
    store.remove(id);
    print(fmt::format("Deleted run {}\n", printable(id)));
  }
  return kSuccess;
}

}  // namespace

Subcommand delete_command() {
  constexpr int kMostRuns = 10'000;
  return {"delete", "Delete stored runs for good", {"RUN", "A run's id, or last", 1, kMostRuns},
          {},       "  mlrace delete last",        delete_runs};
}

}  // namespace mlrace::cli
