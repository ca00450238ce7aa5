#pragma once

#include <map>
#include <string>

#include "explain/launches.hpp"

namespace mlrace {

/// For each contender that disagrees or runs below fp32, compares its modules' outputs in one pass
/// with the reference's.
std::map<std::string, Divergence> find_divergence(const RacedCase& raced);

}  // namespace mlrace
