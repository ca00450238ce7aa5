#include "tune/products.hpp"

#include <algorithm>

#include "plan/contenders.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"
#include "tune/candidates.hpp"
#include "tune/tuning_plan.hpp"

namespace mlrace {
namespace {

// Without the options that are addressed to the others' stacks.
Options only_for(const Strings& stacks, const Strings& others, Options options) {
  options.set(option::kStack, stacks);
  for (const OptionSpec& flag : {option::kSet, option::kPin, option::kPython}) {
    Strings values = options.all(flag);
    std::erase_if(values, [&](const std::string& value) {
      return contains(others, value.substr(0, value.find(':')));
    });
    options.erase(flag);
    if (!values.empty()) options.set(flag, values);
  }
  return options;
}

}  // namespace

Products products_asked_for(const Options& options, const Catalogue& catalogue) {
  const Case step = step_in(options);
  if (traits_of(step.task).changes_weights) return {.recipe = options};
  if (!options.has(option::kStack) || asks_for_all_stacks(options)) {
    if (!step.on_gpu()) return {.bundle = options};
    if (shippable_stacks(catalogue, step).empty()) return {.recipe = options};
    Options plain = options;
    for (const OptionSpec& flag : {option::kSet, option::kPin}) plain.erase(flag);
    return {options, plain};
  }
  Strings python;
  Strings native;
  for (const Contender& one : plan_contenders(options, catalogue, std::span(&step, 1), {}))
    (catalogue.stack(one.stack).recipes.tasks.empty() ? native : python).push_back(one.name);
  if (python.empty()) return {.bundle = options};
  if (native.empty()) return {.recipe = options};
  return {only_for(python, native, options), only_for(native, python, options)};
}

}  // namespace mlrace
