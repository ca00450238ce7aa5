#pragma once

#include "domain/result.hpp"

namespace mlrace {

/// The sentences that qualify the verdict of a race of servers.
Strings serving_caveats(const CaseResult& outcome);

}  // namespace mlrace
