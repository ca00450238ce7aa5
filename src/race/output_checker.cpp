#include "race/output_checker.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agreement/comparator.hpp"
#include "domain/failure.hpp"
#include "support/error.hpp"

namespace mlrace {

OutputFiles OutputChecker::collect(Runner& runner, const std::function<void()>& call) const {
  OutputFiles output_files;
  while (const auto outputs = runner.outputs()) {
    output_files.push_back(*outputs);
    if (std::ssize(output_files) == reference_.comparator->calls_to_check()) break;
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

OutputCheck OutputChecker::judge(const OutputFiles& output_files, const Precision& precision,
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

double OutputChecker::reference_error() {
  if (Runner* runner = std::exchange(reference_.exact_runner, nullptr)) {
    try {
      const OutputFiles exact = examine(*runner);
      if (!exact.empty() && !expected_.empty())
        own_error_ =
            reference_.comparator->distance(exact.front(), expected_.front(), reference_.inputs);
    } catch (const Error&) {
      own_error_ = 0;  // Without the evidence, the strict limit stands.
    }
    runner->stop();
  }
  return own_error_;
}

OutputCheck OutputChecker::compare(const OutputFiles& expected, const OutputFiles& actual,
                                   const Precision& precision) {
  // The user's first contender, as the reference, may be the less precise of the two.
  auto reduced = std::max(reduced_limit(precision), reduced_limit(expected_precision_));
  if (reduced && max_error_) reduced = max_error_;
  try {
    return reference_.comparator->compare(
        expected, actual, {reduced, [this] { return reference_error(); }, reference_.inputs});
  } catch (const Error& fault) {
    return {{AgreementState::mismatch}, fault.what()};
  }
}

}  // namespace mlrace
