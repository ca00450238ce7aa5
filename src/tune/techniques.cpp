#include "tune/techniques.hpp"

#include <algorithm>
#include <utility>

#include "machine/hazards.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

Precision precision_of(const Contender& contender) {
  return contender.precision.value_or(Precision());
}

// Once a precision has gained, only a quantised one can gain much more.
bool can_improve_on(const Precision& taken, const Precision& next) {
  return taken == Precision::fp32 || taken == Precision::tf32 || quantized_bits(next);
}

}  // namespace

Techniques::Techniques(const Plan& plan, const Catalogue& catalogue, const InputRecipe& inputs,
                       std::string cpuinfo)
    : plan_(plan), catalogue_(catalogue), cpuinfo_(std::move(cpuinfo)) {
  const Case& spec = plan.cases.at(0);
  facts_ = {spec.task.name(), spec.device.type.name(),
            traits_of(spec.task).changes_weights ? fact::kTraining : fact::kInference};
  if (!contains(inputs.names, "input_ids")) facts_.emplace_back(fact::kNoText);
  // A prompt has none, and neither has a lone example at its own length.
  const bool has_texts = (plan.data || !plan.texts.empty()) && !spec.new_tokens;
  if (has_texts && contains(inputs.names, "attention_mask") && (spec.batch > 1 || spec.seq))
    facts_.emplace_back(fact::kPadding);
}

// Below fp32, training is held to the reference's loss. Inference needs a limit from the user.
bool Techniques::suits(const Technique& technique) const {
  const auto holds = [&](const std::string& word) { return contains(facts_, word); };
  if (!std::ranges::all_of(technique.when, holds)) return false;
  const auto& precision = technique.variation.precision;
  if (!precision) return true;
  if (!plan_.cases[0].on_gpu() && lacks_instructions_for(*precision, cpuinfo_)) return false;
  return holds(fact::kTraining) || plan_.rules.max_error > 0 || plan_.rules.max_drop;
}

std::vector<Technique> Techniques::of(const Contender& contender) const {
  std::vector<Technique> techniques = catalogue_.stack(contender.stack).recipes.techniques;
  if (techniques.empty()) techniques.emplace_back();
  std::erase_if(techniques, [&](const Technique& one) { return !suits(one); });
  return techniques;
}

std::optional<Contender> Techniques::applied(Contender contender,
                                             const Technique& technique) const {
  for (const std::string& key : technique.without) contender.options.erase(key);
  for (const auto& [key, value] : technique.variation.options) contender.options[key] = value;
  if (const auto& precision = technique.variation.precision) {
    if (!can_improve_on(precision_of(contender), *precision)) return std::nullopt;
    contender.precision = precision;
  }
  for (const auto& [key, value] : start_of(contender).options) {
    if (contender.options.emplace(key, value).first->second != value) return std::nullopt;
  }
  return named(std::move(contender));
}

Contender Techniques::carried_over(const Contender& leader, Contender start) const {
  const Stack& stack = catalogue_.stack(start.stack);
  if (contains(stack.precisions, precision_of(leader))) start.precision = leader.precision;
  for (const auto& [key, value] : leader.options) {
    if (stack.options.contains(key) && contains(stack.options.at(key), value))
      start.options.emplace(key, value);
  }
  // A recipe's user would otherwise have to pad each batch to a bucket.
  if (plan_.data && !plan_.cases[0].seq && !plan_.cases[0].new_tokens &&
      !contains(facts_, fact::kNoText)) {
    start.options.insert(stack.compilation.any_shape.begin(), stack.compilation.any_shape.end());
  }
  return named(std::move(start));
}

const Contender& Techniques::start_of(const Contender& contender) const {
  return *std::ranges::find(plan_.contenders, contender.stack, &Contender::stack);
}

Contender Techniques::named(Contender contender) const {
  const Contender& start = start_of(contender);
  contender.name = start.name;
  if (precision_of(contender) != Precision::fp32)
    contender.name += " " + precision_of(contender).name();
  for (const auto& [key, value] : contender.options) {
    if (!start.options.contains(key)) contender.name += fmt::format(" {}={}", key, value);
  }
  return contender;
}

std::string describe_change(const Contender& before, const Contender& after) {
  Strings parts;
  if (after.stack != before.stack) parts.push_back(after.stack);
  if (precision_of(after) != precision_of(before)) parts.push_back(precision_of(after).name());
  for (const auto& option : after.options) {
    if (!contains(before.options, option))
      parts.push_back(fmt::format("{}={}", option.first, option.second));
  }
  for (const auto& [key, value] : before.options) {
    if (!after.options.contains(key)) parts.push_back(fmt::format("no {}={}", key, value));
  }
  return join(parts, ", ");
}

}  // namespace mlrace
