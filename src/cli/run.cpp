#include "cli/output.hpp"
#include "process/signals.hpp"

namespace mlrace::cli {
namespace {

int run(const Invocation& invocation) {
  const Output output(invocation.options);
  Options options = invocation.options;
  options.models = invocation.operands;
  install_signal_handlers();
  return conclude(start_run(options, invocation.command_line, invocation.context()), output,
                  invocation.console);
}

}  // namespace

Subcommand run_command() {
  constexpr int kMostModels = 1000;
  std::vector options(run_options().begin(), run_options().end());
  options.insert(options.end(), {kFormatOption, kOutputOption, kVerboseOption});
  return {"run",
          "Race a model across stacks",
          {"MODEL", "A Hub id (id@revision), a folder, a config.json or tiny-bert", 0, kMostModels},
          options,
          "  mlrace run distilbert/distilbert-base-uncased\n"
          "  mlrace run openai-community/gpt2 --batch 1,4 --seq 8,128 --stack torch,jax\n"
          "  mlrace run --stack old=./old.py,new=./new.py",
          run};
}

}  // namespace mlrace::cli
