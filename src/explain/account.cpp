#include "explain/account.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

#include "stats/describe.hpp"

namespace mlrace {
namespace {

// A part in one of the step's phases.
using Slot = std::pair<std::size_t, PartKey>;
using SlotTimes = std::map<Slot, double>;

// What follows the first token is the whole less that token's call, as it is in the race.
SlotTimes times_in(const ProfiledTurn& turn, const PartMap& map) {
  SlotTimes ms;
  for (const OperatorRun& run : turn.whole.operators) {
    const std::size_t phase = turn.first_token ? 1 : static_cast<std::size_t>(run.pass);
    ms[{phase, map.key_of(run)}] += to_ms(run.time);
  }
  if (!turn.first_token) return ms;
  for (const OperatorRun& run : turn.first_token->operators) {
    const PartKey key = map.key_of(run);
    ms[{0, key}] += to_ms(run.time);
    ms[{1, key}] -= to_ms(run.time);
  }
  return ms;
}

template <typename Measure>
double median_over(const ProfiledContender& contender, Measure measure) {
  std::vector<double> values;
  values.reserve(contender.turns.size());
  for (const ProfiledTurn& turn : contender.turns) values.push_back(measure(turn));
  return stats::median(values);
}

double overhead_of(const ProfiledContender& contender) {
  return median_over(contender, [](const ProfiledTurn& turn) {
    return to_ms(turn.whole.wall) / to_ms(turn.plain.wall) - 1;
  });
}

// The middle half of the turns, by the length of the profiled call.
std::vector<const ProfiledTurn*> typical_turns(const ProfiledContender& contender) {
  std::vector<const ProfiledTurn*> turns;
  turns.reserve(contender.turns.size());
  for (const ProfiledTurn& turn : contender.turns) turns.push_back(&turn);
  std::ranges::sort(turns, {}, [](const ProfiledTurn* turn) { return turn->whole.wall; });
  const auto trimmed = (std::ssize(turns) + 1) / 4;
  return {turns.begin() + trimmed, turns.end() - trimmed};
}

// What the typical turns' profiled calls would take without the profiler. The plain calls give only
// the ratio, turn by turn: their own times may have met other noise than the operators did.
double unprofiled_ms(const ProfiledContender& contender, Extent extent) {
  const bool is_whole = extent == Extent::whole;
  const auto profiled_ms = [&](const ProfiledTurn& turn) {
    return to_ms(is_whole ? turn.whole.wall : turn.first_token.value_or(turn.whole).wall);
  };
  const double slowdown = median_over(contender, [&](const ProfiledTurn& turn) {
    const Call& plain = turn.plain;
    return profiled_ms(turn) /
           to_ms(is_whole ? plain.wall : plain.first_token.value_or(plain.wall));
  });
  std::vector<double> times;
  std::ranges::transform(typical_turns(contender), std::back_inserter(times),
                         [&](const ProfiledTurn* turn) { return profiled_ms(*turn); });
  return stats::mean(times) / std::max(slowdown, 1.0);
}

// Means, so that the parts add up to the typical turns.
SlotTimes typical_times(const ProfiledContender& contender, const PartMap& map) {
  const std::vector<const ProfiledTurn*> middle = typical_turns(contender);
  SlotTimes mean;
  for (const ProfiledTurn* turn : middle) {
    for (const auto& [slot, ms] : times_in(*turn, map))
      mean[slot] += ms / static_cast<double>(middle.size());
  }
  for (auto& [slot, ms] : mean) ms = std::max(ms, 0.0);
  return mean;
}

// What the operators leave of a call without the profiler, whose own cost falls mostly there.
void add_time_between(SlotTimes& times, const ProfiledContender& contender) {
  std::vector<double> left{unprofiled_ms(contender, Extent::whole)};
  if (contender.turns.front().first_token) {
    const double first = unprofiled_ms(contender, Extent::first_token);
    left = {first, left.front() - first};
  }
  for (const auto& [slot, ms] : times) left[std::min(slot.first, left.size() - 1)] -= ms;
  for (std::size_t phase = 0; phase < left.size(); ++phase)
    times[{phase, {{}, PartKind::between_operators}}] = std::max(left[phase], 0.0);
}

class Ledger {
 public:
  Ledger(const StepOutline& outline, const PartMap& map)
      : outline_(outline), map_(map), whole_(outline.whole) {
    for (const ModuleWork& work : outline.first_token) first_token_[work.path] = work;
    double weight_bytes = 0;
    for (const ModuleWork& work : generates() ? outline.first_token : outline.whole)
      weight_bytes += work.weight_bytes / static_cast<double>(outline.batches);
    reads_memory_ =
        outline.ceiling && weight_bytes > static_cast<double>(outline.ceiling->cache_bytes);
  }

  // The part, with its work and without any times.
  [[nodiscard]] Part open(const Slot& slot) const {
    const auto& [phase, key] = slot;
    Part part = map_.describe(key);
    const bool is_between = key.kind == PartKind::between_operators;
    if (is_between) part.name = Part::kBetween;
    if (phase == static_cast<std::size_t>(Pass::optimizer)) part.name = Part::kOptimizer;
    if (phase < outline_.phases.size() && (generates() || !is_between))
      part.phase = outline_.phases[phase];

    Work work;
    for (const ModuleId id : map_.workers_in(key)) {
      const Work own = work_of(whole_[id].work, phase);
      work = {work.flops + own.flops, work.bytes + own.bytes};
    }
    if (work.flops <= 0) return part;
    const auto batches = static_cast<double>(outline_.batches);
    part.flops = work.flops / batches;
    if (const auto& ceiling = outline_.ceiling) {
      const double reading = reads_memory_ ? work.bytes / ceiling->bytes_per_s : 0;
      part.least_ms = to_ms(Seconds(std::max(work.flops / ceiling->flop_per_s, reading))) / batches;
    }
    return part;
  }

 private:
  [[nodiscard]] bool generates() const { return !first_token_.empty(); }

  [[nodiscard]] Work work_of(const ModuleWork& module, std::size_t phase) const {
    if (!generates())
      return {phase == 0 ? module.flops : module.backward_flops, module.weight_bytes};
    const auto found = first_token_.find(module.path);
    const ModuleWork first = found == first_token_.end() ? ModuleWork() : found->second;
    if (phase == 0) return {first.flops, first.weight_bytes};
    return {module.flops - first.flops, module.weight_bytes - first.weight_bytes};
  }

  const StepOutline& outline_;
  const PartMap& map_;
  ModuleTree whole_;
  std::map<std::string, ModuleWork> first_token_;
  bool reads_memory_ = false;  // Or else the weights stay in the cache from step to step.
};

// One factor for all, since the machine's speed is not any contender's own.
double drift_of(std::span<const ProfiledContender> contenders, double batches) {
  std::vector<double> logs;
  for (const ProfiledContender& contender : contenders)
    logs.push_back(
        std::log(contender.raced_ms * batches / unprofiled_ms(contender, Extent::whole)));
  return std::exp(stats::mean(logs));
}

std::vector<Part> sum_by_kind(const std::vector<Part>& parts) {
  std::map<PartKind, Part> sums;
  for (const Part& part : parts) {
    const Part empty{.name = std::string(name_of(part.kind)), .kind = part.kind};
    sums.try_emplace(part.kind, empty).first->second.add(part);
  }
  std::vector<Part> kinds;
  kinds.reserve(sums.size());
  for (const auto& [kind, sum] : sums) kinds.push_back(sum);
  return kinds;
}

}  // namespace

const CallProfile& ProfiledContender::typical() const {
  std::vector<const CallProfile*> calls;
  calls.reserve(turns.size());
  for (const ProfiledTurn& turn : turns) calls.push_back(&turn.whole);
  std::ranges::sort(calls, {}, &CallProfile::wall);
  return *calls.at(calls.size() / 2);
}

void share_overlaps(CallProfile& profile) {
  using std::chrono::nanoseconds;
  std::vector<std::tuple<nanoseconds, bool, OperatorRun*>> edges;  // Whether each is an end.
  for (OperatorRun& run : profile.operators) {
    if (!run.start) continue;
    edges.emplace_back(*run.start, false, &run);
    edges.emplace_back(*run.start + std::exchange(run.time, {}), true, &run);
  }
  std::ranges::sort(edges);
  std::set<OperatorRun*> running;
  for (nanoseconds last{}; const auto& [time, is_end, run] : edges) {
    for (OperatorRun* one : running) one->time += (time - last) / std::ssize(running);
    last = time;
    if (!running.insert(run).second) running.erase(run);
  }
}

void account_for_time(Explanation& explanation, std::span<const ProfiledContender> contenders,
                      const StepOutline& outline, const PartMap& map) {
  if (contenders.empty()) return;
  const auto batches = static_cast<double>(outline.batches);
  explanation.drift = drift_of(contenders, batches);
  const Ledger ledger(outline, map);
  std::map<Slot, Part> parts;
  for (const ProfiledContender& contender : contenders) {
    SlotTimes times = typical_times(contender, map);
    add_time_between(times, contender);
    double total = 0;
    double mapped = 0;
    for (const auto& [slot, ms] : times) {
      if (!parts.contains(slot)) parts[slot] = ledger.open(slot);
      Part& part = parts[slot];
      const double scaled = part.ms[contender.name] = ms * explanation.drift / batches;
      total += scaled;
      if (part.name != Part::kNotMapped && part.name != Part::kBetween) mapped += scaled;
    }
    explanation.covered[contender.name] = total / contender.raced_ms;
    explanation.mapped[contender.name] = mapped / total;
    explanation.overhead[contender.name] = overhead_of(contender);
  }
  for (auto& [slot, part] : parts) {
    for (const ProfiledContender& contender : contenders) part.ms.try_emplace(contender.name, 0);
    explanation.parts.push_back(std::move(part));
  }
  explanation.kinds = sum_by_kind(explanation.parts);
}

}  // namespace mlrace
