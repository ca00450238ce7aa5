#pragma once

#include <optional>
#include <string>

#include "domain/run.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// What the user knows and another tool's file does not tell. Each is named after its flag.
struct ImportHints {
  std::optional<std::string> stack;
  std::optional<std::string> model;
  std::optional<int> batch;
  std::optional<int> seq;
  std::optional<std::string> task;
  std::optional<std::string> precision;
  std::optional<std::string> device;
  std::optional<std::string> unit;     ///< "s", "ms" or "mb".
  std::optional<std::string> decimal;  ///< "point" or "comma".

  bool operator==(const ImportHints&) const = default;
};

/// The run in a file of mlrace's JSON, of either of Hugging Face's CSV layouts, or of
/// optimum-benchmark's JSON, marked as imported. Throws InputError.
Run read_result_file(const Path& file, const ImportHints& hints, Progress& progress);

}  // namespace mlrace
