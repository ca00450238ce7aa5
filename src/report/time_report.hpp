#pragma once

#include <string>

#include "analysis/gap.hpp"
#include "report/document.hpp"

namespace mlrace {

/// As in "78% of the gap between torch and openvino is matrix products: ...".
std::string gap_sentence(const TimeGap& gap, const CaseResult& outcome,
                         const Explanation& explanation);

/// That sentence, the contenders side by side, and how far their profiles can be trusted. It is
/// empty if the case has no explanation.
Document where_time_goes(const CaseResult& outcome, const Rules& rules);

}  // namespace mlrace
