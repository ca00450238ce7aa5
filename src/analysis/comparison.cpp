#include "analysis/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/counterparts.hpp"
#include "analysis/differences.hpp"
#include "domain/case.hpp"
#include "domain/figures.hpp"
#include "stats/describe.hpp"
#include "stats/unpaired.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

// Identical launches differ in their peaks by up to the larger of these.
constexpr double kMemoryNoise = 0.03;
constexpr double kMemoryNoiseMib = 4;

// A server that sheds requests is quick with the rest.
bool fails_more_requests(const ResultPair& pair) {
  if (!pair.before.serving || !pair.after.serving) return false;
  const auto failing = [](const Serving& serving) {
    return stats::share_interval(
        static_cast<double>(serving.failed) / static_cast<double>(serving.sent), serving.sent);
  };
  return failing(*pair.after.serving).low > failing(*pair.before.serving).high;
}

stats::Timing timing_of(const Result& result) {
  const Latency latency = time_to_compare(result);
  stats::Timing timing{latency.median.value_or(0)};
  if (latency.low && latency.high) timing.interval = {*latency.low, *latency.high};
  return timing;
}

// By the yardstick, and by the cores that other programs took, which it is too brief to feel.
// Threads that work in lock step all wait while any one of them is held up.
double slowness_of(const Result& result, const CaseResult& outcome) {
  constexpr double kLeastShare = 0.25;
  const double taken = outcome.was_contended() ? outcome.foreign_cores.value_or(0) : 0;
  return result.yardstick_ms.value_or(0) / std::max(kLeastShare, 1 - taken);
}

// A step feels the machine's speed only for as much of its time as it spends computing.
double machine_change(const ResultPair& pair) {
  const double busy =
      std::max(pair.before.cores_used.value_or(1), pair.after.cores_used.value_or(1));
  return std::min(busy, 1.0) * std::log(pair.machine_ratio.value_or(1));
}

BaselineRatio unpaired_ratio(const ResultPair& pair, const Gate& gate, std::size_t comparisons,
                             double machine) {
  const auto [gap, is_slower] =
      stats::unpaired_change(timing_of(pair.before), timing_of(pair.after), comparisons,
                             gate.drift.value_or(stats::kUsualDrift), machine);
  const stats::Interval interval = gap.interval.value_or(stats::Interval{});
  return {{std::exp(gap.value), std::exp(interval.low), std::exp(interval.high)}, is_slower};
}

ResultChange change_shown_by(const BaselineRatio& versus) {
  if (versus.shown_slower) return ResultChange::slower;
  return versus.ratio.high.value_or(1) < 1 ? ResultChange::faster : ResultChange::none_shown;
}

void judge_time(ResultPair& pair, const Gate& gate, std::size_t comparisons) {
  if (pair.before_ms.value_or(0) <= 0 || pair.after_ms.value_or(0) <= 0) return;
  BaselineRatio versus = pair.after.vs_baseline.value_or(BaselineRatio{});
  pair.is_paired = gate.baseline && versus.ratio.value;
  if (!pair.is_paired) {
    versus = unpaired_ratio(pair, gate, comparisons, machine_change(pair));
    pair.cannot_tell =
        change_shown_by(versus) != change_shown_by(unpaired_ratio(pair, gate, comparisons, 0));
  }
  pair.ratio = versus.ratio;
  pair.change = change_shown_by(versus);
  pair.too_slow = versus.shown_slower && gate.slower && versus.ratio.value > 1 + *gate.slower;
}

void judge_memory(ResultPair& pair, const Gate& gate) {
  double most_growth = 0;
  for (const FigureSpec& peak : {figure::kPeakHost, figure::kPeakDevice}) {
    const double before = peak.of(pair.before).value_or(0);
    const double after = peak.of(pair.after).value_or(0);
    if (before <= 0 || after <= 0) continue;
    const double allowed = std::max(gate.larger.value_or(HUGE_VAL), kMemoryNoise) * before;
    pair.too_large = pair.too_large || after - before > std::max(allowed, kMemoryNoiseMib);
    if (after / before < most_growth) continue;
    most_growth = after / before;
    pair.before_mib = before;
    pair.after_mib = after;
  }
}

// Where a pair is listed: regressions first, and then from the worst change on.
std::pair<bool, std::ptrdiff_t> place_in_list(const ResultPair& pair) {
  using enum ResultChange;
  constexpr std::array kWorstFirst{broken, slower, faster, fixed, none_shown, not_timed};
  return {!pair.is_regression(), std::ranges::find(kWorstFirst, pair.change) - kWorstFirst.begin()};
}

void judge(Comparison& comparison) {
  for (ResultPair& pair : comparison.pairs) {
    const bool worked = pair.before.status == Status::ok;
    const bool works = pair.after.status == Status::ok;
    pair.before_ms = time_to_compare(pair.before).median;
    pair.after_ms = time_to_compare(pair.after).median;
    if (worked != works) pair.change = worked ? ResultChange::broken : ResultChange::fixed;
    if (!worked || !works) continue;
    judge_time(pair, comparison.gate, comparison.pairs.size());
    judge_memory(pair, comparison.gate);
    if (!fails_more_requests(pair)) continue;
    pair.change = ResultChange::broken;
    comparison.notes.push_back(
        fmt::format("{} fails more of its requests on {}.", pair.after.name, describe(pair.spec)));
  }
  add_contender_differences(comparison.differences, comparison.pairs);
  std::ranges::stable_sort(comparison.pairs, {}, place_in_list);
}

void note_doubts(Strings& notes, const Run& run) {
  if (!run.is_complete()) notes.push_back(fmt::format("Run {} was not finished.", run.id));
  const auto was_contended = [](const auto& entry) { return entry.second.was_contended(); };
  if (std::ranges::any_of(run.cases, was_contended)) {
    notes.push_back(fmt::format(
        "Other programs kept cores busy during run {}, which inflates its times.", run.id));
  }
  if (run.imported) {
    notes.push_back(fmt::format("Run {} was imported from {}{}.", run.id, run.imported->file,
                                run.imported->is_foreign() ? ", and timed by another method" : ""));
  }
}

// What only this run has.
void note_leftovers(Strings& notes, const Run& run, const std::set<const Result*>& matched) {
  constexpr std::size_t kMostNamed = 3;
  Strings named;
  std::size_t count = 0;
  for (const auto& [position, outcome] : run.cases) {
    for (const Result& result : outcome.results) {
      if (matched.contains(&result) || ++count > kMostNamed) continue;
      named.push_back(fmt::format("{} on {}", result.name, describe(outcome.spec)));
    }
  }
  if (count == 0) return;
  notes.push_back(
      fmt::format("Only run {} has {}{}.", run.id, join(named, "; "),
                  count > kMostNamed ? fmt::format("; and {} more", count - kMostNamed) : ""));
}

std::string outline(const Run& run) {
  if (run.cases.empty()) return fmt::format("{} has no results", run.id);
  const CaseResult& first = run.cases.begin()->second;
  Strings names;
  for (const Result& result : first.results) names.push_back(result.name);
  return fmt::format("{} starts with {} ({}, {}, {}) on {}", run.id, describe(first.spec),
                     first.spec.task.name(), first.spec.precision.name(), first.spec.device.name(),
                     enumerate(names));
}

}  // namespace

Latency time_to_compare(const Result& result) {
  if (!result.serving || !result.serving->max_rate) return result.latency_ms;
  const auto between_arrivals = [](Figure rate) {
    return rate ? Figure(to_ms(Seconds(1 / *rate))) : rate;
  };
  const Serving& serving = *result.serving;
  return {between_arrivals(serving.max_rate), between_arrivals(serving.max_rate_high),
          between_arrivals(serving.max_rate_low)};
}

bool Comparison::trips() const {
  return gate.has_limit() && std::ranges::any_of(pairs, &ResultPair::is_regression);
}

bool Comparison::has_judged() const {
  const auto has_time = [](const ResultPair& pair) { return pair.ratio.low.has_value(); };
  const auto has_memory = [](const ResultPair& pair) { return pair.after_mib.has_value(); };
  return (!gate.slower || std::ranges::any_of(pairs, has_time)) &&
         (!gate.larger || std::ranges::any_of(pairs, has_memory));
}

bool is_undecided(const ResultPair& pair, const Gate& gate) {
  return gate.slower && pair.ratio.value && !pair.too_slow &&
         pair.ratio.high.value_or(HUGE_VAL) > 1 + *gate.slower;
}

Comparison compare_runs(const Run& before, const Run& after, const Gate& gate) {
  Comparison comparison{before.id, after.id, gate};
  comparison.differences = run_differences(before, after);
  std::set<const Result*> matched;
  for (const auto& [earlier, later] : counterpart_cases(before, after)) {
    add_case_differences(comparison.differences, earlier->spec, later->spec);
    for (const auto& [was, is] : counterpart_results(*earlier, *later)) {
      ResultPair& pair = comparison.pairs.emplace_back(ResultPair{later->spec, *was, *is});
      if (was->yardstick_ms > 0 && is->yardstick_ms > 0)
        pair.machine_ratio = slowness_of(*is, *later) / slowness_of(*was, *earlier);
      matched.insert({was, is});
    }
  }
  if (matched.empty()) {
    throw InputError("the runs share no case and contender: {}; {}", outline(before),
                     outline(after));
  }
  judge(comparison);
  if (!has_same_hardware(before.machine, after.machine) && !before.machine.cpu.empty() &&
      !after.machine.cpu.empty()) {
    comparison.notes.emplace_back("The machines differ, which alone may explain any change.");
  }
  for (const Run* run : {&before, &after}) {
    note_doubts(comparison.notes, *run);
    note_leftovers(comparison.notes, *run, matched);
  }
  return comparison;
}

std::optional<Comparison> compare_with_baseline(const Run& run) {
  const Gate& gate = run.plan.rules.gate;
  if (!gate.baseline) return std::nullopt;
  Comparison comparison{*gate.baseline, run.id, gate};
  for (const auto& [position, outcome] : run.cases) {
    const auto baseline = std::ranges::find(outcome.results, *gate.baseline, &Result::name);
    if (baseline == outcome.results.end()) continue;
    for (const Result& result : outcome.results) {
      if (&result != &*baseline) comparison.pairs.push_back({outcome.spec, *baseline, result});
    }
  }
  judge(comparison);
  if (!run.is_complete()) comparison.notes.emplace_back("The run was not finished.");
  return comparison;
}

}  // namespace mlrace
