#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "domain/result.hpp"
#include "report/render.hpp"
#include "support/files.hpp"

namespace mlrace {

enum class Outlook { unknown, fits, may_not_fit, will_not_fit, too_long };
constexpr auto names_of(Outlook /*tag*/) {
  return std::to_array<std::string_view>(
      {"unknown", "fits", "may not fit", "will not fit", "too long"});
}

/// What a run would do.
struct Preview {
  struct Download {
    std::string kind;
    std::string name;
    Bytes size = 0;
  };

  struct Row {
    Case spec;
    Figure parameters;
    std::optional<Bytes> memory;  ///< Of one contender.
    Outlook outlook = Outlook::unknown;
  };

  Plan plan;
  Path file;  ///< The plan's, if it has one.
  Bytes memory_limit = 0;
  std::vector<Download> downloads;
  std::vector<Row> rows;
};

/// Throws InputError for CSV.
std::string render(const Preview& preview, Format format, const Terminal& terminal = {});

}  // namespace mlrace
