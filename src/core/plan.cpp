#include "core/plan.hpp"

#include <fmt/core.h>

namespace mlrace {

std::string describe(const Case& spec) {
  return fmt::format("{}batch {} x seq {}", spec.model ? *spec.model + ", " : "", spec.batch,
                     spec.seq);
}

}  // namespace mlrace
