#pragma once

#include <string>

#include "support/text.hpp"

namespace mlrace {

/// Sixteen hexadecimal digits that change whenever a part does.
std::string digest(const Strings& parts);

}  // namespace mlrace
