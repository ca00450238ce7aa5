#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace mlrace {

/// A row of a CSV, with its line for messages.
struct SheetRow {
  std::size_t line = 0;
  Strings cells;  ///< Trimmed.
};

/// The rows of a CSV that are not empty. Throws Error if a quote is never closed.
std::vector<SheetRow> read_sheet(std::string_view text, char separator);

}  // namespace mlrace
