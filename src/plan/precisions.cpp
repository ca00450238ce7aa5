#include "plan/precisions.hpp"

#include <algorithm>

#include "models/table.hpp"
#include "support/error.hpp"
#include "tasks/limits.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

bool is_pointless(const Case& spec) {
  if (spec.precision == Precision::framework_default) return true;  // It is fp32 or tf32.
  return !definition_of(spec.task).gains_from(spec.precision);
}

// Those in which the stack can run some case. If there are none, fp32 will show the reason.
std::vector<Precision> precisions_to_offer(const Stack& stack, const std::vector<Case>& cases) {
  std::vector<Precision> offered = stack.precisions;
  std::erase_if(offered, [&](const Precision& precision) {
    return std::ranges::all_of(cases, [&](Case spec) {
      spec.precision = precision;
      return is_pointless(spec) || why_unsupported(stack, spec).has_value();
    });
  });
  return offered.empty() ? std::vector<Precision>{Precision::fp32} : offered;
}

std::vector<Contender> at_every_precision(const Contender& contender, const Plan& plan,
                                          const Catalogue& catalogue) {
  std::vector<Contender> entered;
  const Strings taken = plan.contender_names();
  for (const Precision& precision :
       precisions_to_offer(catalogue.stack(contender.stack), plan.cases)) {
    Contender one = contender;
    one.name = fmt::format("{}@{}", contender.base_name(), precision.name());
    one.precision = precision;
    one.is_offered = precision != Precision::fp32;
    if (!contains(taken, one.name)) entered.push_back(std::move(one));
  }
  return entered;
}

void require_one_precision(const Plan& plan) {
  const Precision& first = plan.cases.front().precision;
  const auto other =
      std::ranges::find_if(plan.cases, [&](const Case& spec) { return spec.precision != first; });
  if (other == plan.cases.end()) return;
  throw InputError(
      "a race that mixes precisions is one case, so --precision cannot list both {} and {}; give "
      "one, and write any other as STACK@PRECISION",
      first.name(), other->precision.name());
}

void require_checkpoints(const Plan& plan) {
  for (const Model& model : plan.models) {
    if (!source_of(model).traits().is_finished_graph) continue;
    throw InputError(
        "{} is a finished graph, with a precision of its own; give its checkpoint as "
        "the MODEL, to race several",
        model.name);
  }
  const auto has_graph = [](const Contender& one) { return one.graph.has_value(); };
  const auto own = std::ranges::find_if(plan.contenders, has_graph);
  if (own != plan.contenders.end() && plan.models.size() > 1)
    throw InputError("the file of {} is of one model; give only that MODEL", own->name);
}

}  // namespace

Precision precision_named(const std::string& word, const Stack& stack) {
  const auto alias = stack.precision_aliases.find(word);
  const Precision precision =
      Precision::named(alias == stack.precision_aliases.end() ? word : alias->second);
  if (precision == Precision::any || contains(selectable_precisions(), precision)) return precision;
  throw InputError("there is no precision '{}' for {}; {}", word, stack.name,
                   suggest(word, names_of_all(stack.precisions)));
}

void mix_precisions(Plan& plan, const Catalogue& catalogue) {
  const auto has_its_own = [](const Contender& one) { return one.precision.has_value(); };
  if (std::ranges::none_of(plan.contenders, has_its_own) &&
      std::ranges::count(plan.cases, Precision::any, &Case::precision) == 0) {
    return;
  }
  require_one_precision(plan);
  require_checkpoints(plan);
  std::vector<Contender> mixed;
  for (Contender contender : plan.contenders) {
    contender.precision = contender.precision.value_or(plan.cases.front().precision);
    // Nothing tells which precisions the user's own code has.
    if (contender.precision == Precision::any &&
        (contender.script || contender.url || contender.bundle))
      contender.precision = Precision::fp32;
    if (contender.precision == Precision::any) {
      std::ranges::move(at_every_precision(contender, plan, catalogue), std::back_inserter(mixed));
    } else {
      mixed.push_back(std::move(contender));
    }
  }
  require_few_enough(mixed);
  plan.contenders = std::move(mixed);
  for (Case& spec : plan.cases) spec.precision = Precision::any;
}

void require_few_enough(const std::vector<Contender>& contenders) {
  constexpr std::size_t kMost = 64;
  if (contenders.size() > kMost)
    throw InputError("a race takes at most {} contenders; split it", kMost);
}

}  // namespace mlrace
