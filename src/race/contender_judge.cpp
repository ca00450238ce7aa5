#include "race/contender_judge.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "domain/describe.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

// Sorts agreements from the one that says least against a contender to the one that says most.
std::pair<std::ptrdiff_t, Figure> severity_of(const Agreement& agreement) {
  using enum AgreementState;
  constexpr std::array kMildestFirst{unchecked, match, close, mismatch};
  return {std::ranges::find(kMildestFirst, agreement.state) - kMildestFirst.begin(),
          agreement.error};
}

void keep_worst(Agreement& worst, const Agreement& found) {
  const auto note = worst.note ? worst.note : found.note;
  if (severity_of(found) >= severity_of(worst)) worst = found;
  worst.note = note;
}

}  // namespace

ContenderJudge::ContenderJudge(RaceEntry entry, RaceState& state)
    : entry_(std::move(entry)), state_(state) {
  if (state.earlier != nullptr) entry_.in_fp32 = {};  // That race has checked it.
}

Result ContenderJudge::blank_result() const {
  Result result{.name = entry_.name, .stack = entry_.stack};
  result.entered_in = entry_.precision.value_or(state_.spec.precision);
  if (result.entered_in == Precision::fp32 || state_.spec.precision != Precision::any)
    result.agreement.note = entry_.approximation;
  return result;
}

void ContenderJudge::check_in_fp32(Result& result) const {
  const OutputCheck check =
      state_.fp32_checks.check(entry_.name, entry_.in_fp32, judged_as(Precision::fp32));
  if (!check.is_mismatch()) {
    if (check.agreement.note) result.agreement.note = check.agreement.note;
    return;
  }
  result.agreement = check.agreement;
  throw Failure(Status::wrong_output, "in fp32, {}", with_suspect(check.fault));
}

void ContenderJudge::check_settings(Result& result) const {
  const Settings& effective = result.effective;
  if (setting_of(effective, setting::kCompiledGraphs) == 0) {
    throw Failure(Status::unsupported, "it compiled no graph, so its time would be the eager one");
  }
  if (is_users_export()) result.entered_in = result.precision();
  const std::string asked = state_.spec.device.type.name();
  const auto device = setting_of(effective, setting::kDeviceUsed).value_or(asked);
  if (device != asked && device != state_.spec.device.name()) {
    throw Failure(Status::unsupported, "it ran on {}, not on {}", device, asked);
  }
}

void ContenderJudge::check_outputs(const OutputFiles& output_files, Result& result) {
  OutputChecker& checker = state_.checker;
  const Precision entered_in = result.entered_in.value_or(state_.spec.precision);
  // By default, PyTorch multiplies in fp32 but convolves in TF32.
  const Precision ran_in = entered_in == Precision::framework_default
                               ? entered_in
                               : result.precision().value_or(entered_in);
  checker.lift_limits(is_judged_by_quality(result) && reduced_limit(ran_in));
  if (entry_.is_reference_stack && reduced_limit(ran_in))
    checker.note_own_outputs(ran_in, output_files);

  const bool is_first = may_be_reference() && !checker.has_reference();
  const OutputCheck check =
      is_reference_ ? checker.judge_again(output_files, judged_as(ran_in))
                    : checker.judge(output_files, judged_as(ran_in), may_be_reference());
  if (entered_in == Precision::fp32) state_.fp32_checks.record(entry_.in_fp32, check);
  const bool is_against_itself = is_reference_ || is_first;
  if (check.is_mismatch() && is_against_itself && entry_.is_built_in && is_stateless()) {
    checker.abandon(check);
    result.agreement = {};
    return;
  }
  is_reference_ = is_reference_ || (is_first && checker.has_reference());
  Agreement& worst = result.agreement;
  keep_worst(worst, check.agreement);
  if (!output_files.empty()) worst.reference_precision = checker.reduced_reference();
  if (check.is_mismatch()) throw mismatch(check, result);
  // Its distance from itself says nothing of what its precision costs.
  if (is_reference_ && worst.reference_precision) worst.error.reset();
}

Failure ContenderJudge::mismatch(const OutputCheck& check, const Result& result) const {
  // At a lower precision, an export has passed its check in fp32, if the model has an fp32 form.
  const bool is_cleared = result.entered_in.value_or(state_.spec.precision) != Precision::fp32 &&
                          !result.agreement.reference_precision;
  if (is_cleared && result.quality && result.quality->drop) {
    return {Status::wrong_output, "{}, or judge it by --max-drop: {}", check.fault,
            describe_drop(*result.quality)};
  }
  return {Status::wrong_output, "{}", is_cleared ? check.fault : with_suspect(check.fault)};
}

bool ContenderJudge::exceeds_max_drop(const Result& result) const {
  const auto& limit = state_.rules.max_drop;
  return limit && result.quality && drops_more_than(*result.quality, *limit);
}

bool ContenderJudge::is_unproven(const Result& result) const {
  return state_.rules.max_drop && result.is_unproven(*state_.rules.max_drop);
}

void ContenderJudge::check_quality(const Result& result) const {
  const auto& limit = state_.rules.max_drop;
  if (!limit || !result.quality) return;
  const Quality& quality = *result.quality;
  if (exceeds_max_drop(result)) {
    throw Failure(Status::wrong_output, "{}, over --max-drop {:g}%", describe_drop(quality),
                  100 * *limit);
  }
  // Rounding raises the loss by about the divergence. Other weights may even lower it.
  constexpr double kLeastDivergence = 0.05;
  constexpr double kMostTimesTheLimit = 3;
  if (is_users_export() &&
      quality.kl > std::max(kLeastDivergence, kMostTimesTheLimit * std::log1p(*limit))) {
    throw Failure(Status::wrong_output,
                  "its KL divergence of {:.2g} is more than rounding explains at that perplexity; "
                  "the file may be of another model",
                  quality.kl.value_or(0));
  }
  if (is_unproven(result)) {
    throw Failure(Status::unproven, "{}, and {}, over --max-drop {:g}%", describe_drop(quality),
                  describe_bound(quality), 100 * *limit);
  }
}

bool ContenderJudge::is_stateless() const {
  return state_.spec.model && !traits_of(state_.spec.task).changes_weights;
}

bool ContenderJudge::needs_second_call() const {
  return may_be_reference() && !state_.checker.has_reference() && entry_.is_built_in &&
         is_stateless();
}

Grader* ContenderJudge::grader() const {
  Grader* grader = state_.grader;
  if (grader == nullptr || (!entry_.is_built_in && !grader->grades_users_code())) return nullptr;
  const bool is_exact = entry_.precision.value_or(state_.spec.precision) == Precision::fp32;
  return !is_exact || may_be_reference() || grader->grades_fp32() ? grader : nullptr;
}

bool ContenderJudge::is_judged_by_quality(const Result& result) const {
  // A search grades each graph once, and then races it without a grader.
  return state_.rules.max_drop &&
         (state_.grader == nullptr || (result.quality && result.quality->drop));
}

Precision ContenderJudge::judged_as(const Precision& precision) const {
  return entry_.approximation && precision == Precision::fp32 ? Precision::fp16 : precision;
}

std::string ContenderJudge::with_suspect(const std::string& fault) const {
  return entry_.suspect ? fmt::format("{}; the fault may be in {}", fault, *entry_.suspect) : fault;
}

}  // namespace mlrace
