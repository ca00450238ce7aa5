#include "tune/rejections.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "domain/describe.hpp"
#include "report/sentence.hpp"
#include "tune/choice.hpp"

namespace mlrace {
namespace {

std::optional<std::string> fault_of(const Result& result, const Tuning& tuning) {
  const Quality quality = result.quality.value_or(Quality());
  if (result.reason && result.reason->starts_with("not tried")) return result.reason;
  if (result.reason) return fmt::format("{}: {}", name_of(result.status), *result.reason);
  if (tuning.loses_too_much(result)) return "over --max-drop: " + describe_drop(quality);
  if (tuning.is_unproven(result))
    return "not shown to be within --max-drop: " + describe_bound(quality);
  if (!result.is_checked()) return "it could not be checked";
  return std::nullopt;
}

struct Loss {
  double ratio = 0;
  Rejection rejection;
};

// What the search took, the latest step first.
Strings taken_in(const Tuning& tuning) {
  Strings taken{tuning.result.name};
  for (const Rung& rung : tuning.recipe.value_or(RecipeSearch()).ladder)
    taken.insert(taken.begin() + 1, rung.name);
  return taken;
}

// Against the one that it had to beat: the last that the search took, or else the race's baseline,
// or else the fastest that could ship.
Loss loss_of(const Result& result, const Tuning::Stage& stage, const Tuning& tuning) {
  const Strings taken = taken_in(tuning);
  const auto standing = [&](const Result& one) {
    return std::tuple(std::ranges::find(taken, one.name),
                      one.name != stage.run.plan.rules.gate.baseline, one.ratio.value);
  };
  const Result* rival = nullptr;
  for (const Result& one : stage.outcome().results) {
    if (&one == &result || fault_of(one, tuning) || !one.ratio.value) continue;
    if (rival == nullptr || standing(one) < standing(*rival)) rival = &one;
  }
  if (rival == nullptr || !result.ratio.value) return {HUGE_VAL, {result.name, "not timed"}};
  const double ratio = *result.ratio.value / rival->ratio.value.value_or(1);
  const auto because = [&](std::string reason) {
    return Loss{ratio, {result.name, std::move(reason)}};
  };
  if (ratio > 1)
    return because(fmt::format("takes {} as long as {}", format_ratio({ratio}), rival->name));
  if (speedup_of(result, *rival).low > 1)
    return because(fmt::format("only {} as fast as {}", format_ratio({1 / ratio}), rival->name));
  return because("not shown to be faster than " + rival->name);
}

}  // namespace

std::vector<Rejection> rejections_in(const Tuning& tuning) {
  constexpr std::size_t kMostSlowOnes = 5;
  Strings seen = taken_in(tuning);
  if (!tuning.recipe) seen.push_back(tuning.reference);
  const auto is_new = [&](const Result& result) {
    if (contains(seen, result.name) || result.stack == Catalogue::kScript) return false;
    seen.push_back(result.name);
    return true;
  };

  std::vector<Rejection> rejected = tuning.rejected_guesses;
  std::vector<Loss> losses;
  for (auto stage = tuning.stages.rbegin(); stage != tuning.stages.rend(); ++stage) {
    for (const Result& result : stage->outcome().results) {
      if (!is_new(result)) continue;
      if (const auto fault = fault_of(result, tuning)) {
        rejected.push_back({result.name, *fault});
      } else {
        losses.push_back(loss_of(result, *stage, tuning));
      }
    }
  }
  for (const Result& result : tuning.excluded) {
    if (is_new(result)) rejected.push_back({result.name, fault_of(result, tuning).value_or("")});
  }
  std::ranges::stable_sort(losses, {}, &Loss::ratio);
  const std::size_t named = losses.size() > kMostSlowOnes + 1 ? kMostSlowOnes : losses.size();
  for (const Loss& loss : std::span(losses).first(named)) rejected.push_back(loss.rejection);
  if (named < losses.size())
    rejected.push_back({fmt::format("{} more", losses.size() - named), "lost by more"});
  return rejected;
}

}  // namespace mlrace
