#pragma once

#include "domain/result.hpp"
#include "report/document.hpp"

namespace mlrace {

// Each is empty if the case's explanation has nothing to say of it.

/// The first module that disagrees, and the layers that add most error below fp32.
Document where_outputs_part(const CaseResult& outcome);

/// The remedies that were raced, with their gains and flags.
Document tested_advice(const CaseResult& outcome);

}  // namespace mlrace
