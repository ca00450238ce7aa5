#include <span>

#include "cli/command.hpp"

int main(int argc, char** argv) {
  using namespace mlrace::cli;
  const auto arguments = std::span(argv, static_cast<std::size_t>(argc)).subspan(1);
  return dispatch(
      {run_command(), tune_command(), resume_command(), show_command(), list_command(),
       report_command(), compare_command(), import_command(), share_command(), stacks_command(),
       doctor_command(), cache_command(), legacy_command(), job_command()},
      {arguments.begin(), arguments.end()});
}
