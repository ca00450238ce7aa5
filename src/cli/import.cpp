#include "app/results.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"

namespace mlrace::cli {
namespace {

ImportHints hints_in(const Options& options, const Catalogue& catalogue) {
  constexpr int kMostExtent = 1 << 24;
  const Stack& most_general = catalogue.stack(Catalogue::kScript);
  return {.stack = options.text("stack"),
          .model = options.text("model"),
          .batch = options.integer("batch", 1, kMostExtent),
          .seq = options.integer("seq", 1, kMostExtent),
          .task = options.choice("task", most_general.tasks),
          .precision = options.choice("precision", most_general.precisions),
          .device = options.choice("device", {"cpu", "cuda"}),
          .unit = options.choice("unit", {"s", "ms", "mb"}),
          .decimal = options.choice("decimal", {"point", "comma"})};
}

int import_file(const Invocation& invocation) {
  const Context context = invocation.context();
  const Output output(invocation.options, context);
  output.deliver(import_run(user_path(invocation.operands.front()),
                            hints_in(invocation.options, context.catalogue), context));
  return kSuccess;
}

}  // namespace

Subcommand import_command() {
  constexpr std::string_view kGroup = "What the file does not tell";
  return {"import",
          "Store the results in a file, to compare and plot them",
          {"FILE", "mlrace's JSON, a CSV of Hugging Face's benchmarks, or optimum-benchmark's JSON",
           1, 1},
          {{"stack", "NAME", kGroup, "What was timed, such as torch (default: imported)"},
           {"task", "TASK", kGroup, "What a step was (default: forward)"},
           {"precision", "NAME", kGroup, "Such as fp32"},
           {"device", "cpu|cuda", kGroup, "Where it ran"},
           {"unit", "s|ms|MB", kGroup, "Of a CSV's figures (default: s)"},
           {"decimal", "point|comma", kGroup, "A CSV's decimal mark, if its numbers allow both"},
           {"model", "NAME", kGroup, "For a report that came without its config"},
           {"batch", "N", kGroup, "Likewise"},
           {"seq", "N", kGroup, "Likewise"},
           kFormatOption,
           kOutputOption},
          "  mlrace import results.json\n"
          "  mlrace import results_2019.csv --stack torch --device cpu\n"
          "  mlrace import runs/bert/benchmark.json",
          import_file};
}

}  // namespace mlrace::cli
