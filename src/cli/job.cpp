#include "cluster/job.hpp"

#include "cli/command.hpp"
#include "process/signals.hpp"

namespace mlrace::cli {
namespace {

int job(const Invocation& invocation) {
  install_signal_handlers();
  run_job(user_path(invocation.operands.front()), invocation.context());
  return kSuccess;
}

}  // namespace

Subcommand job_command() {
  return {"job",
          "What run --on slurm starts on each node",
          {"FOLDER", "The run's folder of jobs", 1, 1},
          {},
          "  mlrace run --suite keras-2024 --on slurm",
          job};
}

}  // namespace mlrace::cli
