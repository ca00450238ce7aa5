#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "domain/case.hpp"
#include "domain/result.hpp"
#include "support/files.hpp"
#include "support/names.hpp"

namespace mlrace {

/// Whether a case is expected to fit in memory, and in the positions that its model has.
enum class ExpectedFit { unknown, fits, may_not_fit, will_not_fit, too_long, unsupported };
constexpr auto names_of(ExpectedFit /*tag*/) {
  using enum ExpectedFit;
  return std::to_array<EnumName<ExpectedFit>>({{unknown, "unknown"},
                                               {fits, "fits"},
                                               {may_not_fit, "may not fit"},
                                               {will_not_fit, "will not fit"},
                                               {too_long, "too long"},
                                               {unsupported, "unsupported"}});
}

/// What a run would do.
struct DryRun {
  struct Download {
    std::string kind;
    std::string name;
    Bytes size = 0;
  };

  struct Row {
    Case spec;
    Figure parameters;
    std::optional<Bytes> memory;  ///< Of one contender.
    ExpectedFit fit = ExpectedFit::unknown;
  };

  Plan plan;
  Path file;  ///< The plan's, if it has one.
  Bytes memory_limit = 0;
  std::vector<Download> downloads;
  std::vector<Row> rows;
};

}  // namespace mlrace
