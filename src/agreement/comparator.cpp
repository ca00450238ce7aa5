#include "agreement/comparator.hpp"

#include <algorithm>
#include <cmath>

#include "agreement/compare_outputs.hpp"
#include "agreement/output_check.hpp"
#include "domain/precision.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

// Some trained weights amplify rounding, so the limit may grow with the reference's own error.
constexpr double kOwnErrorFactor = 4;
constexpr double kLargestFp32Limit = 1e-3;

}  // namespace

double Comparator::distance(const Path& expected, const Path& actual,
                            const std::optional<Path>& inputs) const {
  return relative_error(expected, actual, inputs);
}

OutputCheck Comparator::compare(const OutputFiles& expected, const OutputFiles& actual,
                                const Tolerance& tolerance) const {
  const double error = distance(expected.front(), actual.front(), tolerance.inputs);
  if (std::isinf(error)) throw Error("its output holds NaN or infinity");
  if (error <= kFp32Limit) return {{AgreementState::match, error, kFp32Limit}};

  const std::optional<double>& reduced = tolerance.reduced_limit;
  double limit = reduced.value_or(kFp32Limit);
  if (!reduced && error <= kLargestFp32Limit) {
    limit =
        std::clamp(kOwnErrorFactor * tolerance.reference_error(), kFp32Limit, kLargestFp32Limit);
  }
  if (std::isinf(limit)) return {{AgreementState::close, error}};  // Its answers judge it instead.
  if (error <= limit) {
    return {{reduced ? AgreementState::close : AgreementState::match, error, limit}};
  }
  return {
      {AgreementState::mismatch, error, limit},
      fmt::format("its output is {:.1e} from the reference's ({}; the limit is {:.1e}){}", error,
                  measure(), limit, reduced ? "; to accept that, raise --max-error" : "")};
}

const Comparator& tensor_comparator() {
  static const Comparator comparator;
  return comparator;
}

// By the end of the name, since the user's own code may report one such as "autocast-bf16".
std::optional<double> reduced_limit(const Precision& precision) {
  const auto computes_in = [&](Precision::Value type) {
    return precision.name().ends_with(name_of(type));
  };
  if (computes_in(Precision::bf16)) return 0.03;
  if (computes_in(Precision::fp16) || precision == Precision::tf32) return 0.005;
  const auto bits = quantized_bits(precision);
  if (!bits) return std::nullopt;
  // Down to 6 bits, the activations' rounding sets the error. Then each bit less doubles it.
  return *bits >= 6 ? 0.08 : 0.08 * (1U << static_cast<unsigned>(6 - *bits));
}

}  // namespace mlrace
