#include "analysis/batch_search.hpp"

#include <algorithm>

#include "domain/case.hpp"

namespace mlrace {
namespace {

constexpr int kMostBatch = 1 << 16;
// The last halvings would be the slowest trials, and memory varies by this much between launches.
constexpr int kResolution = 32;
// Twice the batch may take more than twice as long.
constexpr double kMostShareOfTimeout = 0.125;

Case without_batch(Case spec) {
  spec.batch = 0;
  return spec;
}

std::optional<int> next_for(const std::string& name, const BatchBounds& bounds, Seconds timeout) {
  if (bounds.largest == nullptr) return std::nullopt;
  const int fits = bounds.largest->spec.batch;
  if (bounds.refused == nullptr) {
    const Seconds step =
        Milliseconds(bounds.largest->result_of(name).latency_ms.median.value_or(0));
    if (fits > kMostBatch / 2 || step > kMostShareOfTimeout * timeout) return std::nullopt;
    return 2 * fits;
  }
  if (bounds.refused->result_of(name).status != Status::out_of_memory) return std::nullopt;
  const int stride = std::max(1, bounds.largest->spec.replicas);
  const int gap = bounds.refused->spec.batch - fits;
  if (gap < 2 * stride || gap <= fits / kResolution) return std::nullopt;
  return fits + gap / stride / 2 * stride;
}

}  // namespace

BatchSearch::BatchSearch(const Run& run, const Case& member) {
  for (const auto& [position, outcome] : run.cases) {
    if (outcome.complete && without_batch(outcome.spec) == without_batch(member)) {
      trials_.push_back(&outcome);
    }
  }
  std::ranges::sort(trials_, {}, [](const CaseResult* trial) { return trial->spec.batch; });
  for (const CaseResult* trial : trials_) {
    for (const Result& result : trial->results) {
      BatchBounds& bounds = bounds_[result.name];
      if (result.status != Status::ok) {
        if (bounds.refused == nullptr) bounds.refused = trial;
        continue;
      }
      bounds.largest = trial;
      if (bounds.best == nullptr ||
          result.throughput.value > bounds.best->result_of(result.name).throughput.value) {
        bounds.best = trial;
      }
    }
  }
  for (auto& [name, bounds] : bounds_) bounds.next = next_for(name, bounds, run.plan.timeout);
}

std::optional<int> BatchSearch::next_batch() const {
  std::optional<int> least;
  for (const auto& [name, bounds] : bounds_) {
    if (bounds.next && (!least || bounds.next < least)) least = bounds.next;
  }
  return least;
}

Strings BatchSearch::settled_at(int batch) const {
  Strings names;
  for (const auto& [name, bounds] : bounds_) {
    if (bounds.next != batch) names.push_back(name);
  }
  return names;
}

std::vector<BatchSearch> batch_searches(const Run& run) {
  std::vector<Case> seen;
  std::vector<BatchSearch> searches;
  for (const auto& [position, outcome] : run.cases) {
    if (!outcome.complete || std::ranges::count(seen, without_batch(outcome.spec)) > 0) continue;
    searches.emplace_back(run, seen.emplace_back(without_batch(outcome.spec)));
  }
  return searches;
}

}  // namespace mlrace
