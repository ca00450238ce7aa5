#include "plan/legacy.hpp"

#include <algorithm>
#include <ctime>

#include "app/start.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "process/signals.hpp"
#include "report/csv.hpp"

namespace mlrace::cli {
namespace {

// The script wrote both frameworks to one file, so that only the last one's times were left. That
// one keeps the name.
std::vector<Path> csv_files(const Options& flags, const std::vector<LegacyRun>& runs) {
  std::vector<Path> files;
  if (!flags.has(legacy_option::kSaveToCsv)) return files;
  const Path asked = user_path(flags.text(legacy_option::kCsvFilename)
                                   .value_or(fmt::format("results_{}.csv", std::time(nullptr))));
  for (const LegacyRun& run : runs) {
    Path& file = files.emplace_back(asked);
    if (&run != &runs.back()) {
      file.replace_filename(
          fmt::format("{}_{}{}", asked.stem().string(), run.framework, asked.extension().string()));
    }
    require_writable(file);
  }
  return files;
}

int legacy(const Invocation& invocation) {
  const Context context = invocation.context();
  Options suite;
  suite.set(option::kSuite, {"transformers-2019"});
  const PlanFile study = read_plan_file(suite, context.catalogue);
  const auto [runs, idle_flags] = plan_legacy(invocation.options, study);
  const std::vector<Path> files = csv_files(invocation.options, runs);
  for (const std::string& warning : idle_flags) context.progress.note(warning);
  install_signal_handlers();

  int status = kSuccess;
  for (std::size_t index = 0; index < runs.size() && status != kInterrupted; ++index) {
    const RunOutcome ended = start_run({}, runs[index].options, invocation.command_line, context);
    // First, since printing the run may throw; and the store keeps the run if this does.
    if (!files.empty() && !ended.run.cases.empty()) {
      write_file(files[index], render_legacy_csv(ended.run));
      context.progress.note(
          fmt::format("Wrote the times of {} to {}", runs[index].framework, files[index].string()));
    }
    status = std::max(status, conclude(ended, Output({}, context), invocation.console));
  }
  return status;
}

}  // namespace

Subcommand legacy_command() {
  std::vector<OptionSpec> options = legacy_options();
  for (OptionSpec addition : {option::kPython, option::kBatch, option::kSeq, option::kThreads,
                              option::kWeights, option::kLayers}) {
    if (addition == option::kBatch) addition.help = "Batch sizes (default: 1,2,4,8)";
    if (addition == option::kSeq)
      addition.help = "Sequence lengths (default: 8,64,128,256,512,1024)";
    addition.group = "Additions to the script";
    options.push_back(addition);
  }
  options.push_back(option::kVerbose);
  return {"legacy",
          "Take the flags of Hugging Face's 2019 benchmark script, and write its CSV",
          {},
          options,
          "  mlrace legacy --models \"gpt2 distilgpt2\" --torch --save_to_csv\n"
          "  mlrace legacy --tensorflow --xla --average_over 10",
          legacy};
}

}  // namespace mlrace::cli
