#include "tune/tune.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "domain/json.hpp"
#include "process/signals.hpp"
#include "tune/report.hpp"

namespace mlrace::cli {
namespace {

int tune_model(const Invocation& invocation) {
  Options options = invocation.options;
  options.models = invocation.operands;
  check_listing_format(options);
  const auto folder = options.text("output");
  if (!folder) throw InputError("tune needs a folder for its bundle; add --output DIR");
  install_signal_handlers();
  const Tuning tuning =
      tune(options, user_path(*folder), invocation.command_line, invocation.context());
  invocation.console.clear();
  print_listing(options, tuning_document(tuning), tuning_json(tuning));
  return tuning.winner ? kSuccess : kFailure;
}

}  // namespace

Subcommand tune_command() {
  std::vector<OptionSpec> options{
      {"batch", "N", "Search", "The batch size to tune for (default: 1)"},
      {"seq", "N", "Search", "The sequence length to tune for (default: 128)"},
      {"max-error", "ERROR", "Search",
       "Try lower precisions within this relative L2, as 0.05 or 5%"},
      {"stack", "STACK,...", "Search", "The runtimes to try (default: all that a bundle can hold)"},
      {"threads", "N", "Search", "The most threads (default: all cores)"},
      {"budget", "TIME", "Search", "Most time to spend timing, over all stages (default: 2m)"}};
  const Strings shared{"set",        "pin",         "python", "weights", "layers",
                       "image-size", "override",    "inputs", "seed",    "trust-remote-code",
                       "timeout",    "memory-limit"};
  for (const OptionSpec& option : run_options()) {
    if (contains(shared, option.name)) options.push_back(option);
  }
  options.insert(options.end(), {{"output", "DIR", "Output", "Where to write the bundle"},
                                 kListingFormatOption,
                                 kVerboseOption});
  return {"tune",
          "Find the fastest native way to run a model, and bundle it for a C++ program",
          {"MODEL", "A Hub id (id@revision), a folder, a config.json or a preset", 1, 1},
          options,
          "  mlrace tune distilbert/distilbert-base-uncased --batch 1 --seq 128 --output bundle\n"
          "  mlrace tune ./my-model --max-error 0.1 --inputs texts.txt --output bundle",
          tune_model};
}

}  // namespace mlrace::cli
