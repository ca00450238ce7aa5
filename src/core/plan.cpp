#include "core/plan.hpp"

#include <fmt/core.h>

namespace mlrace {

std::string describe_sample(const Case& spec) {
  if (spec.seq) return fmt::format("seq {}", *spec.seq);
  return spec.image_size ? fmt::format("image {}", *spec.image_size) : "";
}

std::string describe(const Case& spec) {
  const std::string sample = describe_sample(spec);
  return fmt::format("{}batch {}{}", spec.model ? *spec.model + ", " : "", spec.batch,
                     sample.empty() ? "" : " x " + sample);
}

}  // namespace mlrace
