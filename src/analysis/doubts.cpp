#include "analysis/doubts.hpp"

#include "tasks/table.hpp"

namespace mlrace {

Strings doubts_about(const CaseResult& outcome) {
  Strings doubts;
  const auto doubt = [&](const std::string& text) {
    if (!contains(doubts, text)) doubts.push_back(text);
  };

  for (const Result& result : outcome.results) {
    if (result.status != Status::ok) continue;

    const auto precision = result.precision();
    if (precision && precision != outcome.precision_of(result)) doubt("at unequal precision");
    if (result.agreement.state == AgreementState::unchecked) doubt("with agreement unchecked");
  }
  if (const auto own = definition_of(outcome.spec.task).doubt(outcome)) doubt(*own);
  if (outcome.spec.api == Api::high) doubt("through the high-level APIs");
  if (outcome.schedule == Schedule::sequential) doubt("by the classic protocol");
  if (!outcome.complete) doubt("so far");
  return doubts;
}

bool is_qualified(const CaseResult& outcome) {
  return outcome.verdict.is_contested() && !doubts_about(outcome).empty();
}

}  // namespace mlrace
