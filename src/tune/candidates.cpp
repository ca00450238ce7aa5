#include "tune/candidates.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace mlrace {
namespace {

// Empty if it would undo an option that is already set, as by the user.
std::optional<Contender> changed(Contender contender, const Variation& variation) {
  if (variation.precision) {
    contender.precision = variation.precision;
    contender.name += " " + variation.precision->name();
  }
  for (const auto& [key, value] : variation.options) {
    const auto [option, is_new] = contender.options.emplace(key, value);
    if (option->second != value) return std::nullopt;
    const bool is_switch = value == "true" || value == "false";
    if (is_new) contender.name += is_switch ? fmt::format(" {}={}", key, value) : " " + value;
  }
  return contender;
}

void add(std::vector<Contender>& candidates, const std::optional<Contender>& candidate) {
  if (candidate && std::ranges::count(candidates, candidate->name, &Contender::name) == 0) {
    candidates.push_back(*candidate);
  }
}

const NativeWorker& shippable(const Contender& contender, const Catalogue& catalogue) {
  const auto& native = catalogue.stack(contender.stack).native;
  if (native && !native->ships.empty()) return *native;
  throw InputError("a bundle cannot hold {}; choose from {}", contender.name,
                   enumerate(shippable_stacks(catalogue)));
}

}  // namespace

Strings shippable_stacks(const Catalogue& catalogue) {
  Strings names;
  for (const Stack& stack : catalogue.stacks) {
    if (stack.native && !stack.native->ships.empty()) names.push_back(stack.name);
  }
  return names;
}

std::vector<Contender> starting_candidates(const std::vector<Contender>& runtimes,
                                           const Catalogue& catalogue, bool allows_error) {
  std::vector<Contender> candidates;
  for (const Contender& runtime : runtimes) {
    for (const Variation& start : shippable(runtime, catalogue).starts) {
      if (allows_error || start.precision == Precision::fp32)
        add(candidates, changed(runtime, start));
    }
  }
  return candidates;
}

std::vector<Contender> neighbours_of(const Contender& leader, const Catalogue& catalogue,
                                     int threads) {
  std::vector<Contender> candidates{leader};
  for (const Variation& tweak : shippable(leader, catalogue).tweaks)
    add(candidates, changed(leader, tweak));
  for (const int fewer : {threads / 2, threads / 4}) {
    if (fewer == 0) break;
    Contender& candidate = candidates.emplace_back(leader);
    candidate.threads = fewer;
    candidate.name += fmt::format(" threads={}", fewer);
  }
  candidates.erase(candidates.begin());
  return candidates;
}

}  // namespace mlrace
