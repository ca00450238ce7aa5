#include "race/referee.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "race/compare_outputs.hpp"

namespace mlrace {
namespace {

// Honest fp32 stacks differ by about 1e-6, and the smallest real mistakes by 1e-4.
constexpr double kFp32Limit = 1e-5;
// Some trained weights amplify rounding, so the limit may grow with the reference's own error.
constexpr double kOwnErrorFactor = 4;
constexpr double kLargestFp32Limit = 1e-3;

std::optional<double> reduced_limit(const std::string& precision) {
  if (precision.ends_with("bf16")) return 0.03;
  if (precision.ends_with("fp16") || precision == "tf32") return 0.005;
  if (precision == "int8") return 0.08;
  return std::nullopt;
}

std::optional<Path> outputs_of(Runner& runner) {
  runner.start();
  runner.call(1);
  return runner.outputs();
}

}  // namespace

Referee::Judgement Referee::judge(const std::optional<Path>& outputs, const std::string& precision,
                                  bool may_be_reference) {
  if (!outputs) return {};
  if (!expected_ && may_be_reference) {
    // Against itself, which only a NaN or a damaged file can fail.
    Judgement own = compare(*outputs, *outputs, precision);
    if (own.agreement.state == AgreementState::match) {
      expected_ = outputs;
      expected_precision_ = precision;
    }
    return own;
  }
  run_reference();
  was_missed_ = !expected_;
  Judgement judgement = expected_ ? compare(*expected_, *outputs, precision) : Judgement{};
  std::error_code ignored;
  std::filesystem::remove(*outputs, ignored);
  return judgement;
}

std::optional<std::string> Referee::absence() const {
  if (!was_missed_) return std::nullopt;
  return source_.absence.value_or("it failed");
}

void Referee::run_reference() {
  Runner* runner = std::exchange(source_.runner, nullptr);
  if (runner == nullptr) return;
  try {
    expected_ = outputs_of(*runner);
  } catch (const Failure& failure) {
    runner->stop();
    source_.absence = failure.what();
  }
}

double Referee::scaled_limit() {
  if (Runner* runner = std::exchange(source_.exact_runner, nullptr)) {
    try {
      const auto exact = outputs_of(*runner);
      if (exact && expected_) own_error_ = relative_error(*exact, *expected_, source_.inputs);
    } catch (const Error&) {
      own_error_ = 0;  // Without the evidence, the strict limit stands.
    }
    runner->stop();
  }
  return std::clamp(kOwnErrorFactor * own_error_, kFp32Limit, kLargestFp32Limit);
}

Referee::Judgement Referee::compare(const Path& expected, const Path& actual,
                                    const std::string& precision) {
  double error = 0;
  try {
    error = relative_error(expected, actual, source_.inputs);
  } catch (const Error& fault) {
    return {{AgreementState::mismatch}, fault.what()};
  }
  if (std::isinf(error)) return {{AgreementState::mismatch}, "its output holds NaN or infinity"};
  if (error <= kFp32Limit) return {{AgreementState::match, error, kFp32Limit}};

  // The user's first contender, as the reference, may be the less precise of the two.
  const auto reduced = std::max(reduced_limit(precision), reduced_limit(expected_precision_));
  double limit = reduced.value_or(kFp32Limit);
  if (!reduced && error <= kLargestFp32Limit) limit = scaled_limit();
  if (error <= limit) {
    return {{reduced ? AgreementState::close : AgreementState::match, error, limit}};
  }
  return {
      {AgreementState::mismatch, error, limit},
      fmt::format("its output is {:.1e} from the reference's (relative L2; the limit is {:.1e})",
                  error, limit)};
}

}  // namespace mlrace
