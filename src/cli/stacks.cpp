#include "cli/output.hpp"
#include "core/json.hpp"
#include "provision/environment.hpp"

namespace mlrace::cli {
namespace {

int stacks(const Invocation& invocation) {
  const Context context = invocation.context();
  const Cache cache(context.paths.cache, context.progress);
  Grid overview{{{"stack"}, {"default"}, {"environment"}, {"what it is"}}};
  Grid options{{{"stack"}, {"key"}, {"values"}}};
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
        {{stack.name, stack.is_default ? "yes" : "", state, stack.description}});
    for (const auto& [key, values] : stack.options) {
      options.rows.push_back({{stack.name, key, join(values, ", ")}});
    }
    json.push_back({{"name", stack.name},
                    {"description", stack.description},
                    {"default", stack.is_default},
                    {"installed", installed},
                    {"tasks", stack.tasks},
                    {"precisions", stack.precisions},
                    {"options", stack.options}});
  }
  print_listing(
      invocation.options,
      {Heading{"Stacks"}, overview, Heading{"Options, for --set NAME:KEY=VALUE"}, options}, json);
  return kSuccess;
}

}  // namespace

Subcommand stacks_command() {
  return {
      "stacks", "List the stacks and their options", {}, {kListingFormatOption}, "  mlrace stacks",
      stacks};
}

}  // namespace mlrace::cli
