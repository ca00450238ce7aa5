#include "models/footprint.hpp"

#include "tasks/limits.hpp"
#include "tasks/table.hpp"

namespace mlrace {

Footprint estimate_footprint(const ModelSize& size, const Case& spec) {
  constexpr double kFrameworkBytes = 0.7 * kGiB;
  const double saved = traits_of(spec.task).changes_weights ? size.saved : 0;
  const double activations = spec.batch * (size.working + saved);
  // Even with int8 weights, activations are 16-bit or wider.
  const double bytes_each = std::max(2.0, bytes_per_weight(spec.precision));
  const Bytes least = state_bytes(size.parameters, spec);
  return {size, least, least + capped<Bytes>(kFrameworkBytes + activations * bytes_each)};
}

}  // namespace mlrace
