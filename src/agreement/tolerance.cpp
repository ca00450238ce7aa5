#include "agreement/tolerance.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace mlrace {
namespace {

// By the end of the name, since the user's own code may report one such as "autocast-bf16".
bool computes_in(const Precision& precision, Precision::Value type) {
  return precision.name().ends_with(name_of(type));
}

bool may_use_tf32(const Precision& precision) {
  return precision == Precision::tf32 || precision == Precision::framework_default;
}

}  // namespace

std::optional<double> reduced_limit(const Precision& precision) {
  if (computes_in(precision, Precision::bf16)) return 0.03;
  if (computes_in(precision, Precision::fp16) || may_use_tf32(precision)) return 0.005;

  const auto bits = quantized_bits(precision);
  if (!bits) return std::nullopt;
  // Down to 6 bits, the activations' rounding sets the error. Then each bit less doubles it.
  return *bits >= 6 ? 0.08 : 0.08 * (1U << static_cast<unsigned>(6 - *bits));
}

Precision nearest_in_reference(const Precision& precision) {
  if (const auto bits = quantized_bits(precision))
    return *bits >= 6 ? Precision::int8 : Precision::int4;
  if (may_use_tf32(precision)) return Precision::tf32;
  if (precision == Precision::bf16 || precision == Precision::fp16) return precision;
  return computes_in(precision, Precision::bf16) ? Precision::mixed_bf16 : Precision::mixed_fp16;
}

double scaled_limit(const Precision& precision, double own_error) {
  // Frameworks round at other places, and so by other amounts.
  constexpr double kFactor = 2;
  constexpr double kMostInFloats = 0.2;  // Beyond this, a precision is unfit for the model.
  constexpr double kUnrelated = std::numbers::sqrt2;  // The distance of two independent outputs.

  const double least = reduced_limit(precision).value_or(kFp32Limit);
  if (std::isinf(own_error) || (quantized_bits(precision) && own_error >= kUnrelated)) return least;
  // Seeded weights have no quality to lose, so a quantizer need only keep something of the output.
  const double most =
      quantized_bits(precision) ? std::midpoint(own_error, kUnrelated) : kMostInFloats;
  const double share = least / reduced_limit(nearest_in_reference(precision)).value_or(least);
  return std::max(least, std::min(kFactor * share * own_error, most));
}

}  // namespace mlrace
