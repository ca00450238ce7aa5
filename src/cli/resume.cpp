#include "app/start.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "process/signals.hpp"

namespace mlrace::cli {
namespace {

int resume(const Invocation& invocation) {
  const Context context = invocation.context();
  const Output output(invocation.options, context);
  install_signal_handlers();
  return conclude(
      resume_run(invocation.operands.front(), wait_mode_in(invocation.options), context), output,
      invocation.console);
}

}  // namespace

Subcommand resume_command() {
  return {"resume",
          "Measure the cases that a run did not finish",
          {"RUN", "A run's id, or last", 1, 1},
          {option::kDetach, option::kFormat, option::kOutput, option::kVerbose},
          "  mlrace resume last",
          resume};
}

}  // namespace mlrace::cli
