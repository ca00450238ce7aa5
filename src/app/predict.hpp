#pragma once

#include <functional>
#include <optional>
#include <string>

#include "support/files.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// What `mlrace predict` is asked.
struct PredictRequest {
  Path bundle;
  Strings files;  ///< None, or "-", for standard input.
  bool with_outputs = false;
  // For a language model alone.
  bool streams = false;  ///< Whether to print plain text as it comes, in place of JSON.
  std::optional<std::size_t> new_tokens;

  std::optional<std::string> prompt;  ///< The name of one of an embedder's.
};

/// Prints a line of JSON for each example, as soon as it has its answer. One that has none gets a
/// line with its `error`. Returns how many those were. Throws InputError.
std::size_t stream_answers(const PredictRequest& request,
                           const std::function<void(const std::string&)>& print,
                           Progress& progress);

}  // namespace mlrace
