#include "tune/candidates.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/units.hpp"
#include "tasks/limits.hpp"
#include "tasks/table.hpp"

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
    const bool speaks_alone =
        !contains(Strings{"true", "false", "all"}, value) && !parse_integer(value) &&
        (variation.precision || value != "static");  // Else shapes would read as int8's method.
    if (is_new) contender.name += speaks_alone ? " " + value : fmt::format(" {}={}", key, value);
  }
  return contender;
}

void add(std::vector<Contender>& candidates, const std::optional<Contender>& candidate) {
  if (candidate && std::ranges::count(candidates, candidate->name, &Contender::name) == 0) {
    candidates.push_back(*candidate);
  }
}

// Where one scale serves a whole batch, an answer would depend on its neighbours, so each row runs
// alone. Empty if the user has set another split.
std::optional<Contender> with_rows_apart(std::optional<Contender> start, const Stack& stack) {
  if (!start || start->precision != Precision::int8 || stack.mixes_rows.empty()) return start;
  const auto method = start->options.find("int8");
  if (!contains(stack.mixes_rows,
                method == start->options.end() ? stack.options.at("int8").front() : method->second))
    return start;
  return start->options.try_emplace("split", "1").first->second == "1" ? start : std::nullopt;
}

const NativeWorker& shippable(const Contender& contender, const Catalogue& catalogue,
                              const Task& task = {}) {
  const auto& native = catalogue.stack(contender.stack).native;
  if (native && !native->ships.empty()) return *native;
  throw InputError("a bundle cannot hold {}; choose from {}", contender.name,
                   enumerate(shippable_stacks(catalogue, task)));
}

// A decoder has one graph for each precision.
std::vector<Variation> decoder_starts(const Stack& stack, const Task& task) {
  std::vector<Variation> starts;
  for (const Precision& precision : stack.precisions) {
    if (!why_unsupported(stack, {.task = task, .precision = precision}))
      starts.push_back({precision});
  }
  return starts;
}

}  // namespace

Strings shippable_stacks(const Catalogue& catalogue, const Task& task) {
  Strings names;
  for (const Stack& stack : catalogue.stacks) {
    if (stack.native && !stack.native->ships.empty() && contains(stack.tasks, task))
      names.push_back(stack.name);
  }
  return names;
}

std::vector<Contender> starting_candidates(const std::vector<Contender>& runtimes,
                                           const Catalogue& catalogue, const SearchSpace& space) {
  std::vector<Contender> candidates;
  for (const Contender& runtime : runtimes) {
    const NativeWorker& native = shippable(runtime, catalogue, space.task);
    const Stack& stack = catalogue.stack(runtime.stack);
    if (!contains(stack.tasks, space.task)) {
      throw InputError("{} does not run {}; choose from {}", runtime.name, space.task.name(),
                       enumerate(shippable_stacks(catalogue, space.task)));
    }
    std::vector<Variation> starts = native.starts;
    if (space.has_data) std::ranges::copy(native.data_starts, std::back_inserter(starts));
    const bool takes_prompt = traits_of(space.task).takes_prompt;
    if (takes_prompt) starts = decoder_starts(stack, space.task);
    for (const Variation& start : starts) {
      if (!space.allows_error && start.precision != Precision::fp32) continue;
      const auto candidate = changed(runtime, start);
      add(candidates, takes_prompt ? candidate : with_rows_apart(candidate, stack));
    }
  }
  return candidates;
}

std::vector<Contender> fallbacks_of(const Contender& start, const Catalogue& catalogue) {
  std::vector<Contender> candidates;
  if (start.precision != Precision::int8) return candidates;
  for (const Variation& fallback : shippable(start, catalogue).fallbacks)
    add(candidates, changed(start, fallback));
  return candidates;
}

std::size_t count_lossy_candidates(const Plan& plan, const Catalogue& catalogue) {
  const Case& spec = plan.cases.at(0);
  std::size_t fallbacks = 0;
  for (const Contender& start : plan.contenders)
    fallbacks = std::max(fallbacks, fallbacks_of(start, catalogue).size());
  return plan.lossy_contenders(spec) + (traits_of(spec.task).takes_prompt ? 0 : fallbacks);
}

std::vector<Contender> splits_of(const Contender& leader, const Catalogue& catalogue,
                                 const Case& spec) {
  const auto& options = catalogue.stack(leader.stack).options;
  std::vector<Contender> candidates;
  if (!options.contains("split")) return candidates;
  // Sizes in between differ too little to be told apart in a short race.
  constexpr int kStep = 4;
  for (int rows = 1; rows < spec.batch; rows *= kStep) {
    const std::string size = std::to_string(rows);
    if (spec.batch % rows != 0 || !contains(options.at("split"), size)) continue;
    add(candidates, changed(leader, {.options = {{"split", size}}}));
    if (spec.threads > 1 && spec.batch / rows >= spec.threads)
      add(candidates, changed(leader, {.options = {{"split", size}, {"streams", "all"}}}));
  }
  return candidates;
}

std::vector<Contender> neighbours_of(const Contender& leader, const Catalogue& catalogue,
                                     const Case& spec) {
  std::vector<Contender> candidates{leader};
  const NativeWorker& native = shippable(leader, catalogue);
  for (const Variation& tweak :
       traits_of(spec.task).takes_prompt ? native.decoder_tweaks : native.tweaks)
    add(candidates, changed(leader, tweak));
  for (const int fewer : {spec.threads / 2, spec.threads / 4}) {
    if (fewer == 0) break;
    Contender& candidate = candidates.emplace_back(leader);
    candidate.threads = fewer;
    candidate.name += fmt::format(" threads={}", fewer);
  }
  candidates.erase(candidates.begin());
  return candidates;
}

}  // namespace mlrace
