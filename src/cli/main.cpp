#include <span>

#include "cli/command.hpp"

namespace mlrace::cli {

std::vector<Subcommand> all_commands() {
  return {run_command(),     explain_command(), tune_command(),   recipe_command(),
          predict_command(), serve_command(),   resume_command(), show_command(),
          list_command(),    history_command(), delete_command(), report_command(),
          compare_command(), import_command(),  share_command(),  stacks_command(),
          doctor_command(),  cache_command(),   legacy_command(), completion_command(),
          job_command()};
}

}  // namespace mlrace::cli

int main(int argc, char** argv) {
  const auto arguments = std::span(argv, static_cast<std::size_t>(argc)).subspan(1);
  return mlrace::cli::dispatch(mlrace::cli::all_commands(), {arguments.begin(), arguments.end()});
}
