#pragma once

#include "support/json.hpp"

namespace mlrace {

/// Whether `actual` says all that `expected` does. A number may differ by `tolerance`, or by that
/// share if it is above 1, and a list of numbers by that share of its length. Findings may come in
/// any order.
bool has_same_answer(const Json& expected, const Json& actual, double tolerance);

}  // namespace mlrace
