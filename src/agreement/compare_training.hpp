#pragma once

#include <cstddef>
#include <memory>

#include "agreement/comparator.hpp"

namespace mlrace {

/// The losses of the first steps must follow the reference's, and the weights must move. Errors are
/// relative to the reference's first loss.
const Comparator& training_comparator();

/// The first loss must be the reference's, and only the adapters may move. Libraries draw adapters
/// differently, so later losses cannot be compared.
const Comparator& adapter_comparator();

/// Either of those, which below fp32 also follows the loss far enough to show a drift.
std::unique_ptr<Comparator> make_drift_comparator(bool only_adapters, std::size_t steps_a_call);

}  // namespace mlrace
