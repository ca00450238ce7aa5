#include "analysis/history.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "analysis/comparison.hpp"
#include "analysis/counterparts.hpp"
#include "domain/describe.hpp"
#include "stats/change_points.hpp"

namespace mlrace {
namespace {

// Beyond the case's key, what would make two runs different work.
std::string variant_of(const Run& run, const CaseResult& outcome) {
  const auto model = std::ranges::find(run.plan.models, outcome.spec.model, &Model::name);
  return fmt::format("{} {} {}", outcome.spec.threads,
                     model == run.plan.models.end() ? "" : describe_changes(*model),
                     outcome.data.value_or(DataUse()).revision);
}

// In logs, around their median. A run without a reading is taken to have had the usual one.
std::vector<double> machine_slowness(const Series& series) {
  std::vector<double> known;
  for (const Series::Point& point : series.points) {
    if (point.result->yardstick_ms > 0) known.push_back(point.result->yardstick_ms.value_or(0));
  }
  const double usual = known.empty() ? 1 : stats::median(known);
  std::vector<double> slowness;
  for (const Series::Point& point : series.points) {
    const double reading = point.result->yardstick_ms.value_or(0);
    slowness.push_back(reading > 0 ? std::log(reading / usual) : 0);
  }
  return slowness;
}

// A step feels the machine's speed only for as much of its time as it spends computing.
double busy_share(const Series& series) {
  std::vector<double> cores;
  cores.reserve(series.points.size());
  for (const Series::Point& point : series.points)
    cores.push_back(point.result->cores_used.value_or(1));
  return std::min(1.0, stats::median(cores));
}

void find_changes_in(Series& series) {
  std::vector<double> times;
  times.reserve(series.points.size());
  for (const Series::Point& point : series.points) times.push_back(std::log(point.ms));
  const std::vector<double> slowness = machine_slowness(series);
  const auto corrected_by = [&](double share) {
    std::vector<double> values = times;
    for (std::size_t index = 0; index < values.size(); ++index)
      values[index] -= share * slowness[index];
    return values;
  };
  const std::vector<double> corrected = corrected_by(stats::share_followed(times, slowness));
  for (auto value = corrected.begin(); Series::Point& point : series.points)
    point.corrected_ms = std::exp(*value++);

  // Neighbours hardly show a machine that slows by degrees, so a change must also outlast the most
  // that the machine could explain.
  const std::vector<double> fully_corrected = corrected_by(busy_share(series));
  for (const stats::LevelChange& change : stats::find_changes(corrected)) {
    if (stats::size_in(fully_corrected, change) / change.size < 0.5) continue;
    series.changes.push_back(
        {series.points[change.first].run,
         series.points[change.end - 1].run,
         change.is_drift,
         {std::exp(change.size), std::exp(change.interval.low), std::exp(change.interval.high)}});
  }
}

}  // namespace

void sort_by_time(std::vector<Run>& runs) {
  std::vector<Run> dated;
  std::vector<Run*> places;
  for (Run& run : runs) {
    if (run.started.empty()) continue;
    places.push_back(&run);
    dated.push_back(std::move(run));
  }
  std::ranges::stable_sort(dated, {}, &Run::started);
  for (auto next = dated.begin(); Run* place : places) *place = std::move(*next++);
}

std::vector<Series> trace_history(std::span<const Run> runs) {
  const Strings machines = machine_labels(runs);
  std::map<Strings, std::size_t> numbers;
  std::vector<Series> all;
  for (auto next = machines.begin(); const Run& run : runs) {
    const std::string& machine = *next++;
    if (run.tuning) continue;
    for (const auto& [key, outcome] : keyed_cases(run)) {
      for (const Result& result : outcome->results) {
        const double ms = time_to_compare(result).median.value_or(0);
        if (result.status != Status::ok || !outcome->complete || ms <= 0) continue;
        const auto [number, is_new] =
            numbers.try_emplace({machine, key, variant_of(run, *outcome), result.name}, all.size());
        if (is_new) all.push_back({machine, outcome->spec, result.name});
        all[number->second].points.push_back({&run, &result, ms});
      }
    }
  }
  for (Series& series : all) find_changes_in(series);
  return all;
}

}  // namespace mlrace
