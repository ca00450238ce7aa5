#include "analysis/cost.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/counterparts.hpp"
#include "stats/unpaired.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

constexpr double kMillion = 1e6;

// By machine and contender, and then by case.
using Tries = std::map<std::pair<std::string, std::string>, std::map<std::string, Offer>>;

std::string job_key(Case spec) {
  spec.batch = spec.replicas = 1;
  spec.device = Device();
  spec.precision = Precision();
  spec.load = {.shared_prefix = spec.load.shared_prefix, .scoring = spec.load.scoring};
  return work_key(spec);
}

Figure kj_per_million(const Result& result, const Case& spec) {
  if (!result.card.energy_j) return std::nullopt;
  return *result.card.energy_j / definition_of(spec.task).items_per_step(spec) * kMillion /
         std::kilo::num;
}

Figure figure_of(const Offer& offer, bool is_by_energy) {
  return is_by_energy ? offer.kj_per_million : offer.result.cost_per_million;
}

// A cost is as uncertain as the time, or the rate, that it comes from.
stats::Timing uncertain(const Offer& offer, bool is_by_energy) {
  stats::Timing timing{figure_of(offer, is_by_energy).value_or(0)};
  const Latency& ms = offer.result.latency_ms;
  if (ms.median && ms.low && ms.high && !offer.result.serving)
    timing.interval = {timing.time * *ms.low / *ms.median, timing.time * *ms.high / *ms.median};
  return timing;
}

Offers rank(const Tries& tries, std::optional<Seconds> latency_limit) {
  Offers offers{.is_by_energy = true};
  for (const auto& [who, cases] : tries) {
    for (const auto& [key, offer] : cases)
      offers.is_by_energy = offers.is_by_energy && !offer.result.cost_per_million;
  }
  const auto figure = [&](const Offer& offer) { return figure_of(offer, offers.is_by_energy); };
  for (const auto& [who, cases] : tries) {
    const Offer* best = nullptr;
    std::string_view why = offers.is_by_energy ? "its energy is not known" : "it has no cost";
    for (const auto& [key, offer] : cases) {
      if (figure(offer).value_or(0) <= 0) continue;
      why = "it is over the limit on latency";
      if (latency_limit && slow_call_ms(offer.result) > to_ms(*latency_limit)) continue;
      if (best == nullptr || figure(offer) < figure(*best)) best = &offer;
    }
    if (best != nullptr) {
      offers.ranked.push_back(*best);
    } else {
      offers.left_out.push_back(fmt::format("{} on {}, as {}", who.second, who.first, why));
    }
  }
  std::ranges::stable_sort(offers.ranked, {}, figure);
  for (Offer& offer : offers.ranked) {
    const stats::Gap gap =
        stats::unpaired_change(uncertain(offers.ranked.front(), offers.is_by_energy),
                               uncertain(offer, offers.is_by_energy), 1, stats::kUsualDrift)
            .gap;
    const auto [low, high] = gap.interval.value_or(stats::Interval{});
    offer.over_best = {std::exp(gap.value), std::exp(low), std::exp(high)};
  }
  return offers;
}

// A tune also times what it may not ship.
bool may_be_taken(const Result& result, const Run& run) {
  return result.status == Status::ok && (!run.tuning || result.name == run.tuning->shipped);
}

bool is_worth_ranking(const Tries& tries) {
  std::set<std::string> machines;
  bool has_figure = false;
  for (const auto& [who, cases] : tries) {
    machines.insert(who.first);
    for (const auto& [key, offer] : cases)
      has_figure = has_figure || offer.result.cost_per_million || offer.kj_per_million;
  }
  return machines.size() > 1 && has_figure;
}

}  // namespace

void apply_price(CaseResult& outcome, double price) {
  const double hour = Seconds(std::chrono::hours(1)).count();
  for (Result& result : outcome.results) {
    const double rate =
        definition_of(outcome.spec.task).items_per_s(result, outcome.spec).value_or(0);
    result.cost_per_million = rate > 0 ? Figure(price * kMillion / (hour * rate)) : std::nullopt;
  }
}

void apply_price(Run& run, double price) {
  run.plan.price = price;
  for (auto& [position, outcome] : run.cases) apply_price(outcome, price);
}

std::string_view paid_items(const Case& spec) { return spec.new_tokens ? "tokens" : "samples"; }

Figure slow_call_ms(const Result& result) {
  return result.latency_ms.p95 ? result.latency_ms.p95 : result.latency_ms.median;
}

std::vector<Offers> rank_offers(std::span<const Run> runs, std::optional<Seconds> latency_limit) {
  const Strings machines = machine_labels(runs);
  std::map<std::string, Tries> jobs;
  for (auto machine = machines.begin(); const Run& run : runs) {
    for (const auto& [key, outcome] : keyed_cases(run)) {
      for (const Result& result : outcome->results) {
        if (!may_be_taken(result, run)) continue;
        jobs[job_key(outcome->spec)][{*machine, result.name}][key] = {
            *machine, outcome->spec, result, kj_per_million(result, outcome->spec)};
      }
    }
    ++machine;
  }
  std::vector<Offers> all;
  for (const auto& [job, tries] : jobs) {
    if (is_worth_ranking(tries)) all.push_back(rank(tries, latency_limit));
  }
  return all;
}

}  // namespace mlrace
