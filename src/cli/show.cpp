#include "app/results.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"

namespace mlrace::cli {
namespace {

int show(const Invocation& invocation) {
  const Context context = invocation.context();
  const Output output(invocation.options, context);
  output.deliver(find_run(invocation.operands.front(),
                          output.is_page() ? Detail::samples : Detail::results, context));
  return kSuccess;
}

}  // namespace

Subcommand show_command() {
  return {"show",
          "Print a stored run",
          {"RUN", kRunHelp, 1, 1},
          {option::kFormat, option::kOutput},
          "  mlrace show last\n"
          "  mlrace show last --output results.csv",
          show};
}

}  // namespace mlrace::cli
