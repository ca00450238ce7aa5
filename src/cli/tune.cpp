#include "tune/tune.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "domain/json.hpp"
#include "process/signals.hpp"
#include "report/run_document.hpp"
#include "report/tuning_report.hpp"
#include "tasks/table.hpp"
#include "tune/guess_search.hpp"
#include "tune/report.hpp"
#include "tune/server_files.hpp"
#include "tune/tuning_plan.hpp"

namespace mlrace::cli {
namespace {

Document document_of(const Run& run, bool with_stages) {
  if (with_stages && !run.cases.empty()) return run_document(run);
  Document document = tuning_document(run.tuning.value_or(TuningSummary()));
  if (run.id.empty()) return document;
  document.emplace_back(Heading{"For every stage, or as a page"});
  for (const char* command : {"show", "report"})
    document.emplace_back(Paragraph{fmt::format("mlrace {} {}", command, run.id), Tone::command});
  return document;
}

int tune_model(const Invocation& invocation) {
  Options options = invocation.options;
  options.models = invocation.operands;
  check_listing_format(options);
  const auto folder = options.text(option::kOutput);
  if (!folder) throw InputError("tune needs a folder for its bundle or recipe; add --output DIR");
  install_signal_handlers();
  const Tuning tuning =
      tune(options, user_path(*folder), invocation.command_line, invocation.context());
  invocation.console.clear();
  print_listing(options, document_of(tuning.run, options.has(option::kVerbose)),
                tuning_json(tuning));
  return tuning.winner && !tuning.fault ? kSuccess : kFailure;
}

}  // namespace

Subcommand tune_command() {
  std::vector<OptionSpec> options{
      option::kTask.described_as("TASK", "Search",
                                 "forward (default), predict, generate, train or lora"),
      option::kDevice.described_as("cpu|cuda[:N]", "Search", "Where to run (default: cpu)"),
      kGoalOption,
      option::kSlo.described_as("latency=TIME", "Search",
                                "What a request may take, for --goal serve"),
      option::kBatch.described_as("N", "Search", "The batch size to tune for (default: 1)"),
      option::kSeq.described_as("N", "Search",
                                "The length to tune for (default: the data's, or 128)"),
      option::kMaxError.described_as("ERROR", "Search",
                                     "Try lower precisions within this relative L2, as 0.05 or 5%"),
      option::kStack.described_as("STACK,...", "Search",
                                  "Native runtimes for a bundle, or Python stacks for a recipe"),
      option::kThreads.described_as("N", "Search", "The most threads (default: all cores)"),
      option::kBudget.described_as(
          "TIME", "Search",
          "Time for timing a bundle (2m), or for all of a recipe's search (10m)")};
  for (const TaskDefinition* task : task_definitions()) {
    for (const TaskParameter& parameter : task->traits().parameters) {
      const OptionSpec own = option_for(parameter).described_as("N", "Search", parameter.help);
      if (!contains(options, own)) options.push_back(own);
    }
  }
  options.insert(options.end(),
                 {option::kData, option::kTextColumn, option::kLabelColumn, option::kLimit,
                  option::kMetric, option::kPrompt,
                  option::kMaxDrop.described_as(
                      "PERCENT", "Data", "Try lower precisions within this loss of quality")});
  options.insert(options.end(), {option::kSet, option::kPin, option::kPython, option::kWeights,
                                 option::kLayers, option::kImageSize, option::kOverride,
                                 option::kInputs, option::kChat, kDraftOption, option::kSeed,
                                 option::kTrustRemoteCode, option::kTimeout, option::kMemoryLimit});
  options.insert(options.end(),
                 {option::kOutput.described_as("DIR", "Output", "Where to write the result"),
                  kWithServerOption, option::kPrice, option::kTag, kListingFormatOption,
                  option::kVerbose.described_as("", "Output",
                                                "Show every stage, and what the workers print")});
  return {
      "tune",
      "Find the fastest way to run or train a model, as a bundle or a recipe",
      {"MODEL",
       "A Hub id (id@revision), a folder, a config.json, a preset, or a .py or .keras file", 1, 1},
      options,
      "  mlrace tune ./my-classifier --data dev.csv --max-drop 1% --output bundle\n"
      "  mlrace tune ./my-language-model --task generate --chat --max-drop 5% --output bundle\n"
      "  mlrace tune distilbert/distilbert-base-uncased --batch 1 --seq 128 --output bundle\n"
      "  mlrace tune ./my-classifier --task train --data train.csv --batch 16 --output fast\n"
      "  mlrace tune ./my-model --max-error 0.1 --inputs texts.txt --output bundle",
      tune_model};
}

}  // namespace mlrace::cli
