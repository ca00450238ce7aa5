#include "analysis/cost.hpp"
#include "app/results.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "domain/device.hpp"
#include "domain/precision.hpp"
#include "exchange/result_file.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"

namespace mlrace::cli {
namespace {

constexpr std::string_view kGroup = "What the file does not tell";
constexpr OptionSpec kUnit{"unit", "s|ms|MB", kGroup, "Of a CSV's figures (default: s)"};
constexpr OptionSpec kDecimal{"decimal", "point|comma", kGroup,
                              "A CSV's decimal mark, if its numbers allow both"};
constexpr OptionSpec kModel{"model", "NAME", kGroup, "For a report that came without its config"};

ImportHints hints_in(const Options& options) {
  constexpr int kMostExtent = 1 << 24;

  return {.stack = options.text(option::kStack),
          .model = options.text(kModel),
          .batch = options.integer(option::kBatch, 1, kMostExtent),
          .seq = options.integer(option::kSeq, 1, kMostExtent),
          .task = options.choice(option::kTask, all_tasks()),
          .precision = options.choice(option::kPrecision, selectable_precisions()),
          .device = options.choice(option::kDevice,
                                   std::vector<Device>{{DeviceType::cpu}, {DeviceType::cuda}}),
          .unit = options.choice<FigureUnit>(kUnit),
          .decimal = options.choice<DecimalMark>(kDecimal)};
}

int import_file(const Invocation& invocation) {
  const Context context = invocation.context();
  const Output output(invocation.options, context);
  const Options& options = invocation.options;
  Run run =
      read_result_file(user_path(invocation.operands.front()), hints_in(options), context.progress);
  if (const auto price = options.amount(option::kPrice)) apply_price(run, *price);
  for (const auto& [key, value] : tags_in(options)) run.plan.tags[key] = value;
  output.deliver(import_run(std::move(run), context));
  return kSuccess;
}

}  // namespace

Subcommand import_command() {
  return {"import",
          "Store the results in a file, to compare and plot them",
          {"FILE", "mlrace's JSON, a CSV of Hugging Face's benchmarks, or optimum-benchmark's JSON",
           1, 1},
          {option::kStack.described_as("NAME", kGroup,
                                       "What was timed, such as torch (default: imported)"),
           option::kTask.described_as("TASK", kGroup, "What a step was (default: forward)"),
           option::kPrecision.described_as("NAME", kGroup, "Such as fp32"),
           option::kDevice.described_as("cpu|cuda", kGroup, "Where it ran"), kUnit, kDecimal,
           kModel, option::kBatch.described_as("N", kGroup, "Likewise"),
           option::kSeq.described_as("N", kGroup, "Likewise"), option::kPrice, option::kTag,
           option::kFormat, option::kOutput},
          "  mlrace import results.json\n"
          "  mlrace import results_2019.csv --stack torch --device cpu\n"
          "  mlrace import runs/bert/benchmark.json",
          import_file};
}

}  // namespace mlrace::cli
