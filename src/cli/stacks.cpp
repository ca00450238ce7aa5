#include <algorithm>

#include "app/support_matrix.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "domain/json.hpp"
#include "process/signals.hpp"
#include "provision/environment.hpp"
#include "support/json.hpp"

namespace mlrace::cli {
namespace {

// The table says which stack and task a reason is about, so that several can share one.
std::string as_footnote(std::string reason, const Stack& stack) {
  if (reason.starts_with(stack.name + " ")) reason.replace(0, stack.name.size(), "it");
  return reason.substr(0, reason.find(", not "));
}

void list_for_model(const Invocation& invocation, const Context& context) {
  Options options = invocation.options;
  options.models = invocation.operands;
  install_signal_handlers();
  const SupportMatrix matrix = find_support_matrix(options, context);

  Table table{{{"stack"}}};
  for (const Task& task : matrix.tasks) table.columns.push_back({task.name()});
  table.columns.push_back({"precisions", false, 1});
  Strings reasons;
  Json json = Json::array();
  for (const auto& [stack, reasons_against] : matrix.rows) {
    Strings cells{stack->name};
    Json tasks;
    for (std::size_t index = 0; index < reasons_against.size(); ++index) {
      const auto& reason = reasons_against[index];
      tasks[matrix.tasks[index].name()] = {{"supported", !reason}, {"reason", reason}};
      const std::string why = as_footnote(reason.value_or(""), *stack);
      if (reason && !contains(reasons, why)) reasons.push_back(why);
      const auto number = std::ranges::find(reasons, why) - reasons.begin() + 1;
      cells.push_back(reason ? fmt::format("no ({})", number) : "yes");
    }
    cells.push_back(join(names_of_all(stack->precisions), ", "));
    table.rows.push_back({cells});
    json.push_back(
        {{"name", stack->name}, {"tasks", tasks}, {"precisions", names_of_all(stack->precisions)}});
  }
  Table why_not{{{"no"}, {"because"}}};
  for (const std::string& reason : reasons) {
    why_not.rows.push_back({{fmt::format("({})", why_not.rows.size() + 1), reason}});
  }
  invocation.console.clear();
  print_listing(invocation.options,
                {Heading{fmt::format("{} ({})", options.models.front(), matrix.model_type)}, table,
                 Heading{"Reasons"}, why_not},
                json);
}

void list_all(const Invocation& invocation, const Context& context) {
  const Cache cache(context.paths.cache, context.progress);
  Table overview{{{"stack"}, {"default for", false, 1}, {"environment"}, {"what it is"}}};
  Table options{{{"stack"}, {"key"}, {"values"}}};
  Json json = Json::array();
  for (const Stack& stack : context.catalogue.stacks) {
    std::optional<bool> installed;
    std::string state = "your Python";
    if (stack.needs) {
      const Environment& environment = context.catalogue.environments.at(stack.needs->environment);
      installed = cache.has(environment_key(environment, {}, context.paths));
      state = fmt::format("{}, {}", environment.name,
                          *installed ? "installed" : environment.size + " to install");
    }
    overview.rows.push_back(
        {{stack.name, join(names_of_all(stack.default_for), ", "), state, stack.description}});
    for (const auto& [key, values] : stack.options) {
      options.rows.push_back({{stack.name, key, values.empty() ? "any text" : join(values, ", ")}});
    }
    json.push_back({{"name", stack.name},
                    {"description", stack.description},
                    {"default", contains(stack.default_for, Task())},
                    {"default_for", names_of_all(stack.default_for)},
                    {"installed", installed},
                    {"tasks", names_of_all(stack.tasks)},
                    {"precisions", names_of_all(stack.precisions)},
                    {"apis", names_of_all(stack.apis)},
                    {"devices", names_of_all(stack.devices)},
                    {"options", stack.options}});
  }
  print_listing(
      invocation.options,
      {Heading{"Stacks"}, overview, Heading{"Options, for --set NAME:KEY=VALUE"}, options}, json);
}

int stacks(const Invocation& invocation) {
  if (invocation.operands.empty()) {
    list_all(invocation, invocation.context());
  } else {
    list_for_model(invocation, invocation.context());
  }
  return kSuccess;
}

}  // namespace

Subcommand stacks_command() {
  return {"stacks",
          "List the stacks, or what each can do with a model",
          {"MODEL", "A model, of which only the config is read", 0, 1},
          {kListingFormatOption, option::kPython, option::kTrustRemoteCode},
          "  mlrace stacks\n  mlrace stacks openai-community/gpt2",
          stacks};
}

}  // namespace mlrace::cli
