#include "race/referee.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "domain/failure.hpp"
#include "race/compare_outputs.hpp"
#include "race/compare_tokens.hpp"
#include "race/compare_training.hpp"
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

Evidence Referee::collect(Runner& runner, const std::function<void()>& call) const {
  const bool trains = source_.check == Check::training || source_.check == Check::adapters;
  Evidence evidence;
  while (const auto outputs = runner.outputs()) {
    evidence.push_back(*outputs);
    if (!trains || std::ssize(evidence) == kTrainingCallsToCheck) break;
    call();
  }
  return evidence;
}

Evidence Referee::examine(Runner& runner) const {
  for (;;) {
    try {
      runner.start();
      runner.call(1);
      return collect(runner, [&] { runner.call(1); });
    } catch (const Failure& failure) {
      if (failure.status() != Status::out_of_memory || !runner.clear_card()) throw;
    }
  }
}

Judgement Referee::judge(const Evidence& evidence, const std::string& precision,
                         bool may_be_reference) {
  if (evidence.empty()) return {};
  if (expected_.empty() && may_be_reference) {
    // Against itself, which only a NaN, unmoved weights or a damaged file can fail.
    Judgement own = compare(evidence, evidence, precision);
    if (!own.is_mismatch()) {
      expected_ = evidence;
      expected_precision_ = precision;
    }
    return own;
  }
  run_reference();
  was_missed_ = expected_.empty();
  Judgement judgement = was_missed_ ? Judgement{} : compare(expected_, evidence, precision);
  std::error_code ignored;
  for (const Path& file : evidence) std::filesystem::remove(file, ignored);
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
    expected_ = examine(*runner);
  } catch (const Failure& failure) {
    runner->stop();
    source_.absence = failure.what();
  }
}

double Referee::scaled_limit() {
  if (Runner* runner = std::exchange(source_.exact_runner, nullptr)) {
    try {
      const Evidence exact = examine(*runner);
      if (!exact.empty() && !expected_.empty())
        own_error_ = distance(exact.front(), expected_.front());
    } catch (const Error&) {
      own_error_ = 0;  // Without the evidence, the strict limit stands.
    }
    runner->stop();
  }
  return std::clamp(kOwnErrorFactor * own_error_, kFp32Limit, kLargestFp32Limit);
}

double Referee::distance(const Path& expected, const Path& actual) const {
  if (source_.check == Check::tokens) return relative_error(expected, actual, {}, "logits");
  return relative_error(expected, actual, source_.inputs);
}

Judgement Referee::compare(const Evidence& expected, const Evidence& actual,
                           const std::string& precision) {
  // The user's first contender, as the reference, may be the less precise of the two.
  auto reduced = std::max(reduced_limit(precision), reduced_limit(expected_precision_));
  if (reduced && max_error_) reduced = max_error_;
  try {
    switch (source_.check) {
      case Check::tensors:
        return compare_tensors(expected.front(), actual.front(), reduced);
      case Check::tokens:
        return compare_generation(expected.front(), actual.front(), reduced);
      case Check::training:
      case Check::adapters:
        break;
    }
    return compare_training(expected, actual, {source_.check == Check::adapters, reduced});
  } catch (const Error& fault) {
    return {{AgreementState::mismatch}, fault.what()};
  }
}

Judgement Referee::compare_tensors(const Path& expected, const Path& actual,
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

Judgement Referee::compare_generation(const Path& expected, const Path& actual,
                                      std::optional<double> reduced) {
  // The user's own code may give tokens alone.
  Judgement logits{{AgreementState::match, std::nullopt, reduced.value_or(kFp32Limit)}};
  if (TensorFile(actual).tensors().contains("logits"))
    logits = compare_tensors(expected, actual, reduced);
  return logits.is_mismatch() ? logits : compare_tokens(expected, actual, logits.agreement);
}

}  // namespace mlrace
