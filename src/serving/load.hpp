#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "serving/endpoint.hpp"

namespace mlrace {

/// The requests of one window.
struct Load {
  std::size_t requests = 0;
  /// If given, requests arrive at this rate, whether or not earlier ones have been answered.
  std::optional<double> rate;
  std::size_t concurrency = 1;  ///< Otherwise, so many are kept in flight.
  std::uint64_t seed = 0;       ///< Of the arrivals and the prompts.
};

/// What came of a load.
struct LoadOutcome {
  std::vector<Reply> replies;  ///< One for each request that came due, as they ended.
  Seconds duration{};     ///< Until the last reply, and at least as long as the arrivals' span.
  Seconds lag{};          ///< All but 5% of the requests were sent within this of being due.
  double busy_share = 0;  ///< Of the duration, what the generator spent computing.
  std::size_t most_in_flight = 0;
};

/// When each request is due: a Poisson process, given that so many fall within requests / rate.
std::vector<Seconds> arrival_times(std::size_t requests, double rate, std::uint64_t seed);

/// Sends the load, and waits until every request has ended. No further one is sent once
/// `should_stop` has held for a reply.
LoadOutcome send_load(Endpoint& endpoint, const Load& load,
                      const std::function<Endpoint::Question()>& next_question,
                      const std::function<bool(const Reply&)>& should_stop = {});

}  // namespace mlrace
