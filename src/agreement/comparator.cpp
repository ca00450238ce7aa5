#include "agreement/comparator.hpp"

#include <algorithm>
#include <cmath>

#include "agreement/compare_outputs.hpp"
#include "agreement/output_check.hpp"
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
  double limit = tolerance.reduced_limit_for(error);
  if (!reduced && error <= kLargestFp32Limit) {
    limit =
        std::clamp(kOwnErrorFactor * tolerance.reference_error(), kFp32Limit, kLargestFp32Limit);
  }
  if (std::isinf(limit)) return {{AgreementState::close, error}};  // Its answers judge it instead.
  // Even an output of zeros would meet such a limit.
  if (error <= limit && limit >= 1 && tolerance.scaled_limit) {
    return {{AgreementState::unchecked, error, limit,
             "the precision is unchecked, since it leaves too little of this model's output in "
             "PyTorch too"}};
  }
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

}  // namespace mlrace
