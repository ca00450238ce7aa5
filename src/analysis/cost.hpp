#pragma once

#include <span>
#include <string>
#include <vector>

#include "domain/run.hpp"

namespace mlrace {

/// Gives each result its cost on a machine that costs `price` an hour.
void apply_price(CaseResult& outcome, double price);
void apply_price(Run& run, double price);

/// "samples", or "tokens" for a case that generates them.
std::string_view paid_items(const Case& spec);

/// A contender on a machine, in the case that suits it best.
struct Offer {
  std::string machine;
  Case spec;
  Result result;
  Figure kj_per_million;
  Estimate over_best;  ///< With an interval that allows for runs that were not paired.
};

/// The machines and contenders that did one job, the best first.
struct Offers {
  bool is_by_energy = false;  ///< As no run has a price.
  std::vector<Offer> ranked;
  Strings left_out;  ///< Each with its reason.
};

/// The 95th percentile, or the median where the calls were too few for that.
Figure slow_call_ms(const Result& result);

/// For each job that several machines did, from the latest run of each case. A job is a model, a
/// task and a length, in any batch, load, precision and device. `runs` are in order of time.
std::vector<Offers> rank_offers(std::span<const Run> runs, std::optional<Seconds> latency_limit);

}  // namespace mlrace
