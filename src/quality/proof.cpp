#include "quality/proof.hpp"

#include <cmath>

#include <fmt/format.h>

#include "stats/paired_ratio.hpp"
#include "support/text.hpp"

namespace mlrace {

std::optional<std::string> why_too_few(std::size_t examples, std::size_t candidates, double limit) {
  const double least = stats::least_provable_difference(examples, candidates);
  if (least <= limit) return std::nullopt;
  const std::string needs = limit > 0 ? fmt::format("That takes at least {:.0f} examples",
                                                    stats::examples_to_prove(limit, candidates))
                                      : "No number of examples can";
  return fmt::format(
      "With {}, nothing below fp32 can be shown to be within --max-drop {:g}%. {}, and these can "
      "show {:.1f}% at best.",
      count_of(examples, "example"), 100 * limit, needs, std::ceil(1000 * least) / 10);
}

}  // namespace mlrace
