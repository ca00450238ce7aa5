#include "app/dry_run.hpp"
#include "app/start.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "plan/plan_file.hpp"
#include "process/signals.hpp"

namespace mlrace::cli {
namespace {

constexpr OptionSpec kDryRun{"dry-run", "", "Plan",
                             "Only list the cases, downloads and expected memory"};

int run(const Invocation& invocation) {
  const Context context = invocation.context();
  Options options = invocation.options;
  options.models = invocation.operands;
  const PlanFile file = read_plan_file(options, context.catalogue);
  const Output output(file.options.with(options), context);
  if (file.options.has(option::kVerbose)) invocation.console.make_verbose();
  install_signal_handlers();
  if (options.has(kDryRun)) {
    const DryRun dry_run = plan_dry_run(file, options, context);
    invocation.console.clear();
    output.deliver(dry_run);
    return kSuccess;
  }
  return conclude(start_run(file, options, invocation.command_line, context), output,
                  invocation.console);
}

}  // namespace

Subcommand run_command() {
  constexpr int kMostModels = 1000;

  std::vector<OptionSpec> options = run_options();
  options.insert(options.end(),
                 {kDryRun, option::kDetach, option::kFormat, option::kOutput, option::kVerbose});
  return {
      "run",
      "Race a model across stacks",
      {"MODEL", "A Hub id (id@revision), a folder, a preset, or a .json, .py, .keras or graph file",
       0, kMostModels},
      options,
      "  mlrace run distilbert/distilbert-base-uncased\n"
      "  mlrace run ./my-classifier --data dev.csv --precision fp32,int8 --max-drop 1%\n"
      "  mlrace run openai-community/gpt2 --batch 1,4 --seq 8,128 --stack torch,jax\n"
      "  mlrace run --suite keras-2024 --scale small\n"
      "  mlrace run --stack old=./old.py,new=./new.py --baseline old --fail-if-slower 5%\n"
      "  mlrace run gpt2 --stack old=torch,new=torch --pin old:transformers==4.57.6",
      run};
}

}  // namespace mlrace::cli
