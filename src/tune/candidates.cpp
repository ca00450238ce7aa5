#include "tune/candidates.hpp"

#include <algorithm>

#include "machine/hazards.hpp"
#include "machine/kernel_files.hpp"
#include "support/error.hpp"
#include "support/units.hpp"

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
        !contains(Strings{"true", "false", "all", "bf16"}, value) && !parse_integer(value) &&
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

const NativeWorker& shippable(const Contender& contender, const Catalogue& catalogue,
                              const Case& step = {}) {
  const auto& native = catalogue.stack(contender.stack).native;
  if (native && (native->ships_without || (!native->ships.empty() && !step.on_gpu())))
    return *native;
  throw InputError("a bundle cannot hold {}; choose from {}", contender.name,
                   enumerate(shippable_stacks(catalogue, step)));
}

}  // namespace

Strings shippable_stacks(const Catalogue& catalogue, const Case& step) {
  Strings names;
  for (const Stack& stack : catalogue.stacks) {
    if (!stack.native || !contains(stack.tasks, step.task)) continue;
    if (step.on_gpu() ? stack.native->ships_without.has_value() : !stack.native->ships.empty())
      names.push_back(stack.name);
  }
  return names;
}

std::vector<Contender> starting_candidates(const std::vector<Contender>& runtimes,
                                           const Catalogue& catalogue, const SearchSpace& space,
                                           const Packager& packager) {
  std::vector<Contender> candidates;
  for (const Contender& runtime : runtimes) {
    const NativeWorker& native = shippable(runtime, catalogue, space.step);
    const Stack& stack = catalogue.stack(runtime.stack);
    if (!contains(stack.tasks, space.step.task)) {
      throw InputError("{} does not run {}; choose from {}", runtime.name, space.step.task.name(),
                       enumerate(shippable_stacks(catalogue, space.step)));
    }
    for (const Variation& start : packager.starts(stack, native)) {
      if (!space.allows_error && start.precision != Precision::fp32) continue;
      // A framework's own kernels would emulate it, and take a hundred times as long.
      if (native.ships_without && !space.step.on_gpu() &&
          lacks_instructions_for(start.precision.value_or(Precision()),
                                 read_kernel_file("/proc/cpuinfo")))
        continue;
      if (const auto candidate = changed(runtime, start))
        add(candidates, packager.fit_start(*candidate, stack));
    }
  }
  return candidates;
}

std::vector<Contender> on_lean_graphs(const std::vector<Contender>& starts,
                                      const Catalogue& catalogue, const Signature& model,
                                      const Case& spec) {
  const bool has_heads = std::ranges::any_of(model.recipe.extents, [](const auto& extent) {
    return extent.first.find("_head") != std::string::npos;
  });
  if (!has_heads || model.recipe.names.empty() || !model.head || model.head->generates())
    return starts;
  const Variation lean{
      .options = {{"graph", spec.batch > 1 && model.head->pads_exactly ? "packed" : "lean"}}};
  std::vector<Contender> candidates;
  for (const Contender& start : starts) {
    const bool has_option = catalogue.stack(start.stack).options.contains("graph");
    add(candidates, has_option ? changed(start, lean).value_or(start) : start);
  }
  if (!starts.empty()) add(candidates, starts.front());
  return candidates;
}

std::vector<Contender> fallbacks_of(const Contender& start, const Catalogue& catalogue,
                                    const Packager& packager, const Strings& instructions) {
  std::vector<Contender> candidates;
  if (start.precision != Precision::int8) return candidates;
  const auto& needs = catalogue.stack(start.stack).quantization.instructions;
  for (Variation fallback : packager.fallbacks(shippable(start, catalogue))) {
    for (const auto& [key, any_of] : needs) {
      if (start.options.contains(key) ||
          std::ranges::find_first_of(any_of, instructions) == any_of.end())
        fallback.options.erase(key);
    }
    if (!fallback.options.empty()) add(candidates, changed(start, fallback));
  }
  return candidates;
}

std::size_t count_lossy_candidates(const Plan& plan, const Catalogue& catalogue,
                                   const Packager& packager) {
  const Case& spec = plan.cases.at(0);
  std::size_t fallbacks = 0;
  for (const Contender& start : plan.contenders)
    fallbacks = std::max(fallbacks, fallbacks_of(start, catalogue, packager).size());
  return plan.lossy_contenders(spec) + fallbacks;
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
                                     const Case& spec, const Packager& packager) {
  std::vector<Contender> candidates{leader};
  const NativeWorker& native = shippable(leader, catalogue);
  for (const Variation& tweak : packager.tweaks(native)) add(candidates, changed(leader, tweak));
  for (const int fewer : {spec.threads / 2, spec.threads / 4}) {
    if (fewer == 0 || spec.on_gpu()) break;
    Contender& candidate = candidates.emplace_back(leader);
    candidate.threads = fewer;
    candidate.name += fmt::format(" threads={}", fewer);
  }
  candidates.erase(candidates.begin());
  return candidates;
}

}  // namespace mlrace
