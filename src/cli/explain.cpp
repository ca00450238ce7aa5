#include <algorithm>

#include "app/start.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "process/signals.hpp"
#include "store/store.hpp"

namespace mlrace::cli {
namespace {

constexpr OptionSpec kTrace{"trace", "FILE", "Output", "Also write a trace that Perfetto opens"};

std::vector<OptionSpec> race_options() {
  std::vector<OptionSpec> options = run_options();
  std::erase_if(options, [](const OptionSpec& one) {
    return one.group == option::kOn.group || one.group == option::kRate.group;
  });
  return options;
}

// An id begins with its date, and so does every start of one that tells it from another day's.
bool names_a_run(const std::string& operand, const Context& context) {
  constexpr std::size_t kDate = 8;
  if (std::error_code ignored;
      std::filesystem::exists(user_path(operand), ignored) && operand != "last")
    return false;
  const bool has_date = operand.size() >= kDate && parse_integer(operand.substr(0, kDate)) &&
                        operand.find('/') == std::string::npos;
  return operand == "last" || has_date || Store(context.paths.store).has(operand);
}

int conclude_explanation(const RunOutcome& ended, const Output& output, Console& console) {
  const Run& run = ended.run;
  console.clear();
  output.deliver(run);
  const std::string next =
      fmt::format("mlrace {} {}", run.is_complete() ? "explain" : "resume", run.id);
  if (ended.error) throw Error("{}, then: {}", *ended.error, next);
  if (ended.interrupted) {
    console.note("Interrupted. To go on: " + next);
    return kInterrupted;
  }
  const bool has_explained = std::ranges::any_of(run.cases, [](const auto& entry) {
    const auto& found = entry.second.explanation;
    return found && (!found->parts.empty() || !found->divergence.empty());
  });
  return has_explained ? kSuccess : kFailure;
}

int explain_model(const Invocation& invocation) {
  const Context context = invocation.context();
  Options options = invocation.options;
  std::optional<Path> trace_file;
  if (const auto file = options.text(kTrace))
    require_writable(trace_file.emplace(user_path(*file)));
  install_signal_handlers();
  const Strings& operands = invocation.operands;
  if (operands.size() == 1 && names_a_run(operands[0], context)) {
    for (const OptionSpec& one : race_options()) {
      if (options.has(one))
        throw InputError("a stored run is explained as it was raced; drop --{}", one.name);
    }
    const Output output(options, context);
    return conclude_explanation(explain_stored_run(operands[0], trace_file, context), output,
                                invocation.console);
  }
  options.models = operands;
  const PlanFile file = read_plan_file(options, context.catalogue);
  const Output output(file.options.with(options), context);
  return conclude_explanation(
      explain_new_run(file, options, invocation.command_line, trace_file, context), output,
      invocation.console);
}

}  // namespace

Subcommand explain_command() {
  constexpr int kMostModels = 1000;

  std::vector<OptionSpec> options = race_options();
  options.insert(options.end(), {kTrace, option::kFormat, option::kOutput, option::kVerbose});
  return {
      "explain",
      "Show where each contender's time goes, and where its outputs part",
      {"MODEL|RUN", "A model to race, as in mlrace run; or a run's id, or last", 0, kMostModels},
      options,
      "  mlrace explain last\n"
      "  mlrace explain distilbert/distilbert-base-uncased --stack torch,openvino\n"
      "  mlrace explain last --trace trace.json --output report.html",
      explain_model};
}

}  // namespace mlrace::cli
