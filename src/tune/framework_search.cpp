#include "tune/framework_search.hpp"

#include <algorithm>
#include <cmath>

#include "agreement/tolerance.hpp"
#include "tune/choice.hpp"

namespace mlrace {
namespace {

constexpr double kMostOverWinner = 1.05;
constexpr double kPromisingGain = 1.05;
// Any compilation takes the first. The second is for each unit of cost, until one has been timed.
constexpr Seconds kCompilerStart{10};
constexpr Seconds kUsualCompilation{6};

Precision precision_in(const Candidate& candidate) {
  return candidate.contender.precision.value_or(Precision());
}

bool compiles(const Candidate& candidate) { return candidate.worker.first_calls.compiles; }

// How many times as fast it is as its race's baseline.
Estimate gain_of(const Result& result) {
  if (!result.vs_baseline) return {};
  const auto inverse = [](Figure ratio) { return ratio > 0 ? Figure(1 / *ratio) : std::nullopt; };
  const auto& [value, low, high] = result.vs_baseline->ratio;
  return {inverse(value), inverse(high), inverse(low)};
}

Seconds first_call_of(const Result& result) {
  return Milliseconds(result.cold.first_call_ms.value_or(0));
}

Rung rung_of(const Result& result, std::string change) {
  const Seconds start = Milliseconds(result.cold.load_ms.value_or(0)) + first_call_of(result);
  return {result.name, std::move(change), gain_of(result), result.latency_ms.median, start.count()};
}

}  // namespace

FrameworkSearch::FrameworkSearch(Stages& stages, const Techniques& techniques, Seconds budget,
                                 Tuning& tuning)
    : stages_(stages),
      techniques_(techniques),
      budget_(budget),
      tuning_(tuning),
      found_(tuning.recipe.emplace()) {}

std::optional<Candidate> FrameworkSearch::run(Candidates starts) {
  if (starts.empty()) return std::nullopt;
  std::ranges::stable_partition(starts, [&](const Candidate& one) { return !compiles(one); });
  leader_ = baseline_ = starts.front();
  if (!compiles(baseline_)) try_cheap_techniques();
  for (const Candidate& start : starts) {
    if (compiles(start)) {
      try_in_turn(start);
    } else if (start.contender.stack != baseline_.contender.stack) {
      challenge("Another stack", {techniques_.carried_over(leader_.contender, start.contender)});
      if (leader_.contender.stack == start.contender.stack) try_cheap_techniques();
    }
  }
  // Without the time or the techniques for a race, the final one will tell if it runs.
  if (!leaders_result_ && raced_.contains(leader_.contender.name)) return std::nullopt;
  return leader_;
}

Seconds FrameworkSearch::time_left() const { return budget_ - (Clock::now() - began_); }

// The final race has three entrants, and the recipe compiles into a cache of its own.
Seconds FrameworkSearch::reserve(Seconds compilation) const {
  constexpr Seconds kWriting{8};
  if (leaders_result_ && compiles(leader_))
    compilation = std::max(compilation, first_call_of(*leaders_result_));
  return kWriting + 4 * an_entrant_.value_or(budget_ / 16) + 1.3 * compilation;
}

// A precision changes which of the other techniques gain, so it comes first.
void FrameworkSearch::try_cheap_techniques() {
  std::vector<Technique> options = techniques_.of(leader_.contender);
  const auto rest = std::ranges::stable_partition(
      options, [](const Technique& one) { return one.variation.precision.has_value(); });
  try_each("Precisions", {options.begin(), rest.begin()});
  try_each("What needs no compiling", {rest.begin(), rest.end()});
}

// Races them all, takes the best, and then adds the others that seemed to gain, one by one. A race
// of many has too few rounds to show a small gain, and one of two has enough.
void FrameworkSearch::try_each(std::string_view title, const std::vector<Technique>& techniques) {
  const Contender base = leader_.contender;
  std::vector<Contender> variants;
  for (const Technique& technique : techniques) {
    if (const auto variant = techniques_.applied(base, technique)) variants.push_back(*variant);
  }
  const Candidates gainers = challenge(title, variants);
  for (const Candidate& gainer : gainers) {
    Variation added;
    for (const auto& option : gainer.contender.options) {
      if (!leader_.contender.options.contains(option.first)) added.options.insert(option);
    }
    const auto combined = techniques_.applied(leader_.contender, {added});
    if (!combined || added.options.empty()) continue;
    if (variants.size() > 1) raced_.erase(combined->name);
    challenge("What seemed to gain, one by one", {*combined});
  }
}

// Each technique builds on the fastest that this stack has shown so far, which need not lead.
void FrameworkSearch::try_in_turn(const Candidate& start) {
  Contender base = techniques_.carried_over(leader_.contender, start.contender);
  Figure bases_latency;
  Seconds a_compilation = kUsualCompilation;
  for (const Technique& technique : techniques_.of(start.contender)) {
    const auto variant = techniques_.applied(base, technique);
    if (!variant || undoes_a_large_gain(technique)) continue;
    const std::size_t races = tuning_.stages.size();
    challenge("Compiling", {*variant}, kCompilerStart + technique.cost * a_compilation);
    if (tuning_.stages.size() == races) continue;

    const Result& result = tuning_.stages.back().outcome().result_of(variant->name);
    if (!result.is_checked() || tuning_.misses_limit(result)) continue;
    // A warm cache tells nothing of the next compilation.
    if (setting_of(result.effective, setting::kCompileCache) != "warm")
      a_compilation = std::max(Seconds(1), first_call_of(result) - kCompilerStart) / technique.cost;
    if (!bases_latency || result.latency_ms.median < bases_latency) {
      base = *variant;
      bases_latency = result.latency_ms.median;
    }
  }
}

// Compiling seldom gains so much.
bool FrameworkSearch::undoes_a_large_gain(const Technique& technique) const {
  return std::ranges::any_of(found_.ladder, [&](const Rung& rung) {
    const auto is_its_change = [&](const std::string& key) {
      return rung.change.starts_with(key + "=");
    };
    return rung.gain.value >= kLargeGain && std::ranges::any_of(technique.without, is_its_change);
  });
}

bool FrameworkSearch::has_time_for(const Contender& variant, Seconds cost) {
  if (cost <= time_left()) return true;
  tuning_.excluded.push_back(
      failed_result(variant, Status::timeout,
                    fmt::format("not tried: it would take about {} more than is left of --budget",
                                format_duration(cost - std::max(Seconds(), time_left())))));
  return false;
}

// Races those that there is time for against the leader, which the best of them then replaces.
// Returns those that seemed to gain, the fastest first.
Candidates FrameworkSearch::challenge(std::string_view title,
                                      const std::vector<Contender>& variants, Seconds compilation) {
  std::vector<Contender> chosen;
  for (const Contender& variant : variants) {
    const bool is_new = !raced_.contains(variant.name);
    const Seconds entrants =
        static_cast<double>(chosen.size() + 2) * an_entrant_.value_or(Seconds());
    if (is_new && has_time_for(variant, entrants + compilation + reserve(compilation)))
      chosen.push_back(variant);
  }
  if (chosen.empty()) return {};
  std::erase_if(chosen, [&](const Contender& one) { return one.name == leader_.contender.name; });
  Candidates entrants = stages_.set_up(chosen, "");
  const bool judges = std::ranges::any_of(entrants, [&](const Candidate& one) {
    return precision_in(one) != Precision::fp32 && (precision_in(one) != precision_in(leader_) ||
                                                    one.worker.adapter != leader_.worker.adapter);
  });
  entrants.insert(entrants.begin(), leader_);

  Rules rules = plan().rules;
  rules.budget = budget_ / 16;
  rules.min_rounds = 8;
  rules.max_rounds = 30;
  rules.max_launches = 1;
  const auto began = Clock::now();
  stages_.workers().set_deadline(
      began + std::chrono::duration_cast<Clock::duration>(time_left() - reserve({})));
  Candidates ranked = race(title, rules, entrants, judges);
  stages_.workers().set_deadline(std::nullopt);

  Seconds spent = Clock::now() - began;
  for (const Candidate& entrant : entrants) {
    const Result& result = stages_.latest_result(entrant);
    if (compiles(entrant)) spent -= first_call_of(result);
    if (result.status != Status::timeout) raced_.insert(result.name);
  }
  if (!ranked.empty())
    an_entrant_ = std::max(Seconds(), spent) / static_cast<double>(ranked.size());

  const Result& leaders = stages_.latest_result(leader_);
  if (!leaders_result_ && leaders.is_checked()) {
    leaders_result_ = leaders;
    found_.ladder.push_back(rung_of(leaders, leaders.name));
    found_.ladder.back().gain = {};
  }
  // If the defaults do not run at all, as for want of memory, whatever does is a gain.
  const auto gains = [&](const Candidate& one) {
    return !leaders_result_ || is_shown_gain(gain_of(stages_.latest_result(one)));
  };
  std::erase_if(ranked, [&](const Candidate& one) {
    const Result& result = stages_.latest_result(one);
    return tuning_.misses_limit(result) || result.name == leaders.name ||
           !(gains(one) || gain_of(result).value >= kPromisingGain);
  });
  if (const auto best = std::ranges::find_if(ranked, gains); best != ranked.end()) take(*best);
  return ranked;
}

// Only a race that `judges` grades the quality, or follows the loss. Any other keeps a candidate
// below fp32 near the error of the leader, which has been judged.
Candidates FrameworkSearch::race(std::string_view title, Rules rules, const Candidates& entrants,
                                 bool judges) {
  Grading grading = stages_.setting().prepared.grading;
  grading.is_wanted = grading.checks_drift = judges;
  rules.gate.baseline = leader_.contender.name;
  if (!judges && rules.max_drop) {
    rules.max_drop.reset();
    const Figure error = leaders_result_ ? leaders_result_->agreement.error : std::nullopt;
    rules.max_error =
        std::max(2 * error.value_or(0), reduced_limit(precision_in(leader_)).value_or(0));
  }
  return stages_.race(title, rules, grading, entrants);
}

void FrameworkSearch::take(const Candidate& candidate) {
  const Result& result = stages_.latest_result(candidate);
  Rung rung = rung_of(result, found_.ladder.empty()
                                  ? result.name
                                  : describe_change(leader_.contender, candidate.contender));
  if (!found_.ladder.empty() && rung.gain.value && rung.latency_ms) {
    const Seconds saved = Milliseconds(*rung.latency_ms * (*rung.gain.value - 1));
    const Seconds added(rung.start_s.value_or(0) - found_.ladder.back().start_s.value_or(0));
    rung.pays_after = std::max(1.0, std::ceil(added / saved));
  }
  if (found_.ladder.empty()) baseline_ = candidate;
  found_.ladder.push_back(std::move(rung));
  leader_ = candidate;
  leaders_result_ = result;
}

// Returns the recipe's time over the leader's.
Estimate FrameworkSearch::race_recipe(const Candidates& entrants, int launches, bool judges) {
  Rules rules = plan().rules;
  rules.budget = launches * std::max(std::min(time_left() / 4, budget_ / 6), Seconds(5));
  // Twenty rounds of slow steps would take far more than the budget.
  const Figure latency = leaders_result_ ? leaders_result_->latency_ms.median : std::nullopt;
  const Seconds a_round = static_cast<double>(entrants.size()) * Milliseconds(latency.value_or(1));
  rules.min_rounds = static_cast<int>(std::clamp(*rules.budget / a_round, 8.0, 20.0));
  rules.max_rounds = 60 * launches;
  rules.max_launches = launches;
  stages_.workers().end_all();
  race("The recipe itself, in a new process", rules, entrants, judges);
  stages_.workers().end_all();
  return stages_.latest_result(entrants.at(1)).vs_baseline.value_or(BaselineRatio()).ratio;
}

std::optional<std::string> FrameworkSearch::confirm(const Candidate& recipe) {
  Candidates entrants{leader_, recipe};
  if (baseline_.contender.name != leader_.contender.name) entrants.push_back(baseline_);
  Estimate& over = found_.over_winner;
  over = race_recipe(entrants, 1, precision_in(leader_) != Precision::fp32);
  found_.took = Clock::now() - began_;

  const Result& winner = stages_.latest_result(leader_);
  const Result& written = stages_.latest_result(recipe);
  if (!winner.is_checked())
    return fmt::format("{} failed: {}", winner.name, winner.reason.value_or("it has no reference"));
  tuning_.winner = leader_.contender;
  tuning_.result = winner;
  tuning_.reference = baseline_.contender.name;
  if (found_.ladder.empty())
    found_.ladder.push_back({winner.name, winner.name, {}, winner.latency_ms.median});
  if (entrants.size() > 2)
    tuning_.speedup = stages_.latest_result(baseline_).vs_baseline.value_or(BaselineRatio()).ratio;
  if (!written.is_checked()) return written.reason.value_or("its outputs could not be checked");
  if (tuning_.misses_limit(written)) return "it was not shown to be within --max-drop";

  // One launch of each can differ by more than the limit, so a near miss gets longer races.
  constexpr double kNearMiss = 1.25;
  for (const int launches : {3, 6}) {
    if (over.value > kMostOverWinner && over.value < kNearMiss)
      over = race_recipe({leader_, recipe}, launches, /*judges=*/false);
  }
  found_.took = Clock::now() - began_;
  if (over.value && over.value <= kMostOverWinner) return std::nullopt;
  return fmt::format("it takes {:.2f} times as long as {}", over.value.value_or(0),
                     leader_.contender.name);
}

}  // namespace mlrace
