#include "cli/output.hpp"
#include "process/signals.hpp"

namespace mlrace::cli {
namespace {

int resume(const Invocation& invocation) {
  const Output output(invocation.options);
  install_signal_handlers();
  return conclude(resume_run(invocation.operands.front(), invocation.context()), output,
                  invocation.console);
}

}  // namespace

Subcommand resume_command() {
  return {"resume",
          "Measure the cases that a run did not finish",
          {"RUN", "A run's id, or last", 1, 1},
          {kFormatOption, kOutputOption, kVerboseOption},
          "  mlrace resume last",
          resume};
}

}  // namespace mlrace::cli
