#include "race/output_checker.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agreement/compare_outputs.hpp"
#include "agreement/compare_tokens.hpp"
#include "agreement/compare_training.hpp"
#include "domain/failure.hpp"
#include "support/error.hpp"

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

}  // namespace

OutputFiles OutputChecker::collect(Runner& runner, const std::function<void()>& call) const {
  const bool trains = reference_.check == Check::training || reference_.check == Check::adapters;
  OutputFiles output_files;
  while (const auto outputs = runner.outputs()) {
    output_files.push_back(*outputs);
    if (!trains || std::ssize(output_files) == kTrainingCallsToCheck) break;
    call();
  }
  return output_files;
}

OutputFiles OutputChecker::examine(Runner& runner) const {
  for (;;) {
    try {
      runner.start();
      runner.call(1);
      return collect(runner, [&] { runner.call(1); });
    } catch (const Failure& failure) {
      if (failure.status() != Status::out_of_memory || !runner.clear_gpu()) throw;
    }
  }
}

OutputCheck OutputChecker::judge(const OutputFiles& output_files, const std::string& precision,
                                 bool may_be_reference) {
  if (output_files.empty()) return {};
  if (expected_.empty() && may_be_reference) {
    // Against itself, which only a NaN, unmoved weights or a damaged file can fail.
    OutputCheck own = compare(output_files, output_files, precision);
    if (!own.is_mismatch()) {
      expected_ = output_files;
      expected_precision_ = precision;
    }
    return own;
  }
  run_reference();
  was_missed_ = expected_.empty();
  OutputCheck check = was_missed_ ? OutputCheck{} : compare(expected_, output_files, precision);
  std::error_code ignored;
  for (const Path& file : output_files) std::filesystem::remove(file, ignored);
  return check;
}

std::optional<std::string> OutputChecker::why_missing() const {
  if (!was_missed_) return std::nullopt;
  return reference_.why_missing.value_or("it failed");
}

void OutputChecker::run_reference() {
  Runner* runner = std::exchange(reference_.runner, nullptr);
  if (runner == nullptr) return;
  try {
    expected_ = examine(*runner);
  } catch (const Failure& failure) {
    runner->stop();
    reference_.why_missing = failure.what();
  }
}

double OutputChecker::scaled_limit() {
  if (Runner* runner = std::exchange(reference_.exact_runner, nullptr)) {
    try {
      const OutputFiles exact = examine(*runner);
      if (!exact.empty() && !expected_.empty())
        own_error_ = distance(exact.front(), expected_.front());
    } catch (const Error&) {
      own_error_ = 0;  // Without the evidence, the strict limit stands.
    }
    runner->stop();
  }
  return std::clamp(kOwnErrorFactor * own_error_, kFp32Limit, kLargestFp32Limit);
}

double OutputChecker::distance(const Path& expected, const Path& actual) const {
  if (reference_.check == Check::tokens) return relative_error(expected, actual, {}, "logits");
  return relative_error(expected, actual, reference_.inputs);
}

OutputCheck OutputChecker::compare(const OutputFiles& expected, const OutputFiles& actual,
                                   const std::string& precision) {
  // The user's first contender, as the reference, may be the less precise of the two.
  auto reduced = std::max(reduced_limit(precision), reduced_limit(expected_precision_));
  if (reduced && max_error_) reduced = max_error_;
  try {
    switch (reference_.check) {
      case Check::tensors:
        return compare_tensors(expected.front(), actual.front(), reduced);
      case Check::tokens:
        return compare_generation(expected.front(), actual.front(), reduced);
      case Check::training:
      case Check::adapters:
        break;
    }
    return compare_training(expected, actual, {reference_.check == Check::adapters, reduced});
  } catch (const Error& fault) {
    return {{AgreementState::mismatch}, fault.what()};
  }
}

OutputCheck OutputChecker::compare_tensors(const Path& expected, const Path& actual,
                                           std::optional<double> reduced) {
  const double error = distance(expected, actual);
  if (std::isinf(error)) throw Error("its output holds NaN or infinity");
  if (error <= kFp32Limit) return {{AgreementState::match, error, kFp32Limit}};

  double limit = reduced.value_or(kFp32Limit);
  if (!reduced && error <= kLargestFp32Limit) limit = scaled_limit();
  if (error <= limit) {
    return {{reduced ? AgreementState::close : AgreementState::match, error, limit}};
  }
  return {
      {AgreementState::mismatch, error, limit},
      fmt::format("its output is {:.1e} from the reference's (relative L2; the limit is {:.1e}){}",
                  error, limit, reduced ? "; to accept that, raise --max-error" : "")};
}

OutputCheck OutputChecker::compare_generation(const Path& expected, const Path& actual,
                                              std::optional<double> reduced) {
  // The user's own code may give tokens alone.
  OutputCheck logits{{AgreementState::match, std::nullopt, reduced.value_or(kFp32Limit)}};
  if (TensorFile(actual).tensors().contains("logits"))
    logits = compare_tensors(expected, actual, reduced);
  return logits.is_mismatch() ? logits : compare_tokens(expected, actual, logits.agreement);
}

}  // namespace mlrace
