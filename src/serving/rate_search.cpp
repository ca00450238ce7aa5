#include "serving/rate_search.hpp"

#include <algorithm>
#include <cmath>

namespace mlrace {

std::optional<double> find_highest_rate(RateSearch search,
                                        const std::function<bool(double)>& holds) {
  constexpr double kLongestStep = 4;
  double held = 0;
  double broke = HUGE_VAL;
  double rate = std::clamp(search.start, search.least, search.most);
  while (true) {
    (holds(rate) ? held : broke) = rate;
    if (broke <= search.least) return std::nullopt;
    if (held >= search.most || broke <= held * kRateResolution) return held;
    if (held > 0 && std::isfinite(broke)) {
      rate = std::sqrt(held * broke);
      continue;
    }
    rate =
        std::clamp(held > 0 ? rate * search.step : rate / search.step, search.least, search.most);
    search.step = std::min(search.step * search.step, kLongestStep);
  }
}

}  // namespace mlrace
