#include "race/fp32_checks.hpp"

#include <utility>

#include "domain/failure.hpp"

namespace mlrace {
namespace {

// Empty if the runner does not fit in memory.
std::optional<OutputCheck> check_with(OutputChecker& checker, Runner& runner,
                                      const Precision& precision) {
  OutputFiles output_files;
  try {
    output_files = checker.examine(runner);
  } catch (const Failure& failure) {
    runner.stop();
    if (failure.status() != Status::out_of_memory) throw;
    return std::nullopt;
  }
  runner.stop();
  checker.lift_limits(false);
  return checker.judge(output_files, precision, /*may_be_reference=*/false);
}

}  // namespace

Fp32Checks::Fp32Checks(OutputChecker& whole, std::optional<Reference> shortened, Listener& listener)
    : whole_(whole), listener_(listener) {
  if (shortened) shortened_.emplace(std::move(*shortened), std::nullopt, listener);
}

OutputCheck Fp32Checks::check(const std::string& contender, const Fp32Form& form,
                              const Precision& precision) {
  if (form.whole == nullptr && form.shortened == nullptr && !form.is_too_large) return {};
  const auto found = findings_.find(form.key);
  if (found != findings_.end()) return found->second;
  listener_.checking(fmt::format("checking {} in fp32", contender));
  OutputCheck check = examine(form, precision);
  if (!form.key.empty()) findings_.emplace(form.key, check);
  return check;
}

void Fp32Checks::record(const Fp32Form& form, const OutputCheck& check) {
  if (form.key.empty() || check.agreement.state == AgreementState::unchecked) return;
  findings_.emplace(form.key, check).first->second.agreement.note.reset();
}

// Empty if two layers cannot tell, as when the model does not run with so few.
std::optional<OutputCheck> Fp32Checks::examine_shortened(const Fp32Form& form,
                                                         const Precision& precision) {
  if (form.shortened == nullptr || !shortened_) return std::nullopt;
  std::optional<OutputCheck> check;
  try {
    check = check_with(*shortened_, *form.shortened, precision);
  } catch (const Failure&) {
    if (form.whole == nullptr) throw;
  }
  if (!check || check->agreement.state == AgreementState::unchecked) return std::nullopt;

  check->agreement.note.reset();
  if (form.whole == nullptr)
    check->agreement.note = "it is checked in fp32 on two layers, as all do not fit in memory";
  check->fault.insert(0, "on two layers, ");
  return check;
}

OutputCheck Fp32Checks::examine(const Fp32Form& form, const Precision& precision) {
  if (const auto in_part = examine_shortened(form, precision)) return *in_part;

  std::optional<OutputCheck> check;
  if (form.whole != nullptr) check = check_with(whole_, *form.whole, precision);
  if (check) check->agreement.note.reset();
  return check.value_or(
      OutputCheck{{.note = "it is not checked in fp32, which does not fit in memory"}});
}

}  // namespace mlrace
