#include "race/output_checker.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agreement/comparator.hpp"
#include "domain/failure.hpp"
#include "support/error.hpp"

namespace mlrace {

void OutputChecker::expect_reference() {
  Runner* runner = reference_.runner;
  if (runner == nullptr) return;
  if (!reference_.runs_first) {
    runner->expect_start();
    return;
  }
  runner->clear_memory();
  run_reference();
  runner->stop();
  unrepeated_ = nullptr;  // A second pass would take as long, and have no memory left for it.
}

void OutputChecker::note_own_outputs(const Precision& precision, const OutputFiles& output_files) {
  run_reference();
  if (!has_reference() || output_files.empty() || reduced_errors_.contains(precision.name()))
    return;
  try {
    reduced_errors_[precision.name()] =
        reference_.comparator->distance(expected_.front(), output_files.front(), reference_.inputs);
    if (reference_.on_own_outputs) reference_.on_own_outputs(precision, output_files);
  } catch (const Error&) {
    reduced_errors_[precision.name()] = 0;  // Without the evidence, the least limit stands.
  }
}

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
      if (!runner.start().first_call) runner.call(1);
      return collect(runner, [&] { runner.call(1); });
    } catch (const Failure& failure) {
      if (failure.status() != Status::out_of_memory || !runner.clear_gpu()) throw;
    }
  }
}

OutputCheck OutputChecker::judge(const OutputFiles& output_files, const Precision& precision,
                                 bool may_be_reference) {
  if (output_files.empty()) return {};
  if (expected_.empty() && may_be_reference && !is_abandoned_) {
    // Against itself, which only a NaN, unmoved weights or a damaged file can fail.
    OutputCheck own = compare(output_files, output_files, precision);
    if (!own.is_mismatch()) {
      expected_ = output_files;
      expected_precision_ = precision;
      if (reference_.on_own_outputs) reference_.on_own_outputs(precision, output_files);
    }
    return own;
  }
  run_reference();
  const OutputCheck check = judge_again(output_files, precision);
  if (check.is_mismatch()) {
    repeat_reference();
    question_rounding();
  }
  was_missed_ = !has_reference();
  return was_missed_ ? OutputCheck{} : check;
}

OutputCheck OutputChecker::judge_again(const OutputFiles& output_files,
                                       const Precision& precision) {
  OutputCheck check;
  if (has_reference() && !output_files.empty()) check = compare(expected_, output_files, precision);
  std::error_code ignored;
  for (const Path& file : output_files) std::filesystem::remove(file, ignored);
  return check;
}

void OutputChecker::abandon(const OutputCheck& against_itself) {
  abandon(has_reference() ? "the model's own output differs from call to call"
                          : "in the model's own run " + against_itself.fault);
}

void OutputChecker::abandon(std::string reason) {
  reference_.why_missing = std::move(reason);
  expected_.clear();
  expected_precision_ = {};
  is_abandoned_ = was_missed_ = true;
}

std::optional<std::string> OutputChecker::why_missing() const {
  if (!was_missed_) return std::nullopt;
  return reference_.why_missing.value_or("it failed");
}

void OutputChecker::run_reference() {
  Runner* runner = std::exchange(reference_.runner, nullptr);
  if (runner == nullptr) return;
  listener_.checking("running the reference in fp32");
  try {
    const OutputFiles outputs = examine(*runner);
    if (outputs.empty()) return;
    if (const OutputCheck own = compare(outputs, outputs, Precision::fp32); own.is_mismatch()) {
      abandon(own);
      return;
    }
    expected_ = outputs;
    // A step that is judged on several calls has state, so its calls differ by right.
    if (reference_.comparator->calls_to_check() == 1) unrepeated_ = runner;
  } catch (const Failure& failure) {
    runner->stop();
    reference_.why_missing = failure.what();
  }
}

// Before a contender is blamed, the reference must show that it agrees with itself.
void OutputChecker::repeat_reference() {
  Runner* runner = std::exchange(unrepeated_, nullptr);
  if (runner == nullptr) return;
  try {
    runner->start();
    runner->call(2);  // A new launch may be seeded as the last one was.
    const auto outputs = runner->outputs();
    if (!outputs) return;
    const OutputCheck own = compare(expected_, {*outputs}, Precision::fp32);
    if (own.is_mismatch()) abandon(own);
  } catch (const Failure&) {
    runner->stop();  // Without the evidence, the reference stands.
  }
}

// A graph may amplify rounding without bound, as one that takes the phase of a sound does.
void OutputChecker::question_rounding() {
  if (!reference_.exact_is_unoptimized || !has_reference()) return;
  reference_error();
  if (exact_.empty()) return;
  const OutputCheck own = compare(expected_, exact_, expected_precision_);
  if (own.is_mismatch()) {
    abandon("the model amplifies rounding; without the runtime's optimizations, " + own.fault);
  }
}

double OutputChecker::reference_error() {
  if (Runner* runner = std::exchange(reference_.exact_runner, nullptr)) {
    listener_.checking("measuring the reference's own rounding");
    try {
      exact_ = examine(*runner);
      if (!exact_.empty() && !expected_.empty())
        own_error_ =
            reference_.comparator->distance(exact_.front(), expected_.front(), reference_.inputs);
    } catch (const Error&) {
      own_error_ = 0;  // Without the evidence, the strict limit stands.
    }
    runner->stop();
  }
  return own_error_;
}

double OutputChecker::own_error_in(const Precision& precision) {
  const std::string name = precision.name();
  Runner* runner = reduced_errors_.contains(name) ? nullptr : reference_.runner_in(precision);
  if (runner != nullptr) {
    listener_.checking("running the reference in " + name);
    try {
      note_own_outputs(precision, examine(*runner));
    } catch (const Failure&) {
      reduced_errors_[name] = 0;
    }
    runner->stop();
  }
  return reduced_errors_[name];
}

OutputCheck OutputChecker::compare(const OutputFiles& expected, const OutputFiles& actual,
                                   const Precision& precision) {
  // The user's first contender, as the reference, may be the less precise of the two.
  auto reduced = std::max(reduced_limit(precision), reduced_limit(expected_precision_));
  const bool is_scaled = reduced && !max_error_ && !are_limits_lifted_ && reference_.runner_in;
  if (reduced && max_error_) reduced = max_error_;
  if (reduced && are_limits_lifted_) reduced = HUGE_VAL;

  Tolerance tolerance{reduced, [this] { return reference_error(); }, reference_.inputs};
  if (is_scaled) {
    tolerance.scaled_limit = [&] {
      return scaled_limit(precision, own_error_in(nearest_in_reference(precision)));
    };
  }
  try {
    return reference_.comparator->compare(expected, actual, tolerance);
  } catch (const Error& fault) {
    return {{AgreementState::mismatch}, fault.what()};
  }
}

}  // namespace mlrace
