#pragma once

#include <optional>
#include <string>

namespace mlrace {

/// If so few examples cannot show that a drop is within `limit`, even where no answer changes: a
/// sentence that says how many could, and which limit these can show.
std::optional<std::string> why_too_few(std::size_t examples, std::size_t candidates, double limit);

}  // namespace mlrace
