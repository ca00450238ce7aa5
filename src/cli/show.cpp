#include "cli/output.hpp"
#include "store/store.hpp"

namespace mlrace::cli {
namespace {

int show(const Invocation& invocation) {
  const Output output(invocation.options);
  output.deliver(Store(invocation.context().paths.store).load(invocation.operands.front()));
  return kSuccess;
}

}  // namespace

Subcommand show_command() {
  return {"show",
          "Print a stored run",
          {"RUN", "A run's id, or last", 1, 1},
          {kFormatOption, kOutputOption},
          "  mlrace show last\n"
          "  mlrace show last --output results.csv",
          show};
}

}  // namespace mlrace::cli
