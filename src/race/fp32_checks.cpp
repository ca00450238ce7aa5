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

Fp32Checks::Fp32Checks(OutputChecker& whole, std::optional<Reference> shortened) : whole_(whole) {
  if (shortened) shortened_.emplace(std::move(*shortened), std::nullopt);
}

OutputCheck Fp32Checks::check(const Fp32Form& form, const Precision& precision) {
  if (form.whole == nullptr && form.shortened == nullptr) return {};
  const auto found = findings_.find(form.key);
  if (found != findings_.end()) return found->second;
  OutputCheck check = examine(form, precision);
  if (!form.key.empty()) findings_.emplace(form.key, check);
  return check;
}

void Fp32Checks::record(const Fp32Form& form, const OutputCheck& check) {
  if (form.key.empty() || check.agreement.state == AgreementState::unchecked) return;
  findings_.emplace(form.key, check).first->second.agreement.note.reset();
}

OutputCheck Fp32Checks::examine(const Fp32Form& form, const Precision& precision) {
  std::optional<OutputCheck> check;
  if (form.whole != nullptr) check = check_with(whole_, *form.whole, precision);
  if (check) check->agreement.note.reset();
  const bool is_judged = check && check->agreement.state != AgreementState::unchecked;
  if (!is_judged && form.shortened != nullptr && shortened_) {
    auto in_part = check_with(*shortened_, *form.shortened, precision);
    if (in_part && in_part->agreement.state != AgreementState::unchecked) {
      in_part->agreement.note = "it is checked in fp32 on two layers, as all do not fit in memory";
      in_part->fault.insert(0, "on two layers, ");
      return *in_part;
    }
  }
  return check.value_or(
      OutputCheck{{.note = "it is not checked in fp32, which does not fit in memory"}});
}

}  // namespace mlrace
