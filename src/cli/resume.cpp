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
      resume_run(invocation.operands.front(), invocation.options.duration(option::kBudget),
                 wait_mode_in(invocation.options), context),
      output, invocation.console);
}

}  // namespace

Subcommand resume_command() {
  return {"resume",
          "Measure what a run did not finish, or did not settle",
          {"RUN", "A run's id, or last", 1, 1},
          {option::kBudget.described_as("TIME", "Timing",
                                        "Go on with each unresolved case too, for up to this long"),
           option::kDetach, option::kFormat, option::kOutput, option::kVerbose},
          "  mlrace resume last\n  mlrace resume last --budget 2m",
          resume};
}

}  // namespace mlrace::cli
