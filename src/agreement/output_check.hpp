#pragma once

#include <string>
#include <vector>

#include "domain/result.hpp"
#include "support/files.hpp"

namespace mlrace {

/// The files of outputs that a launch is judged by: one for each of its first calls.
using OutputFiles = std::vector<Path>;

/// What a comparison with the reference found.
struct OutputCheck {
  Agreement agreement;
  std::string fault;  ///< Why it is a mismatch.

  [[nodiscard]] bool is_mismatch() const { return agreement.state == AgreementState::mismatch; }
};

}  // namespace mlrace
