#pragma once

#include <string>

#include "domain/run.hpp"
#include "run/context.hpp"

namespace mlrace {

/// How much of a run to read: its results alone, or every timed call too.
enum class Detail { results, samples };

/// The run that `name` stands for: an id, the start of one, "last", or a file of results.
/// Throws InputError.
Run find_run(const std::string& name, Detail detail, const Context& context);

/// Which of the stored runs are wanted. An empty one wants all.
struct RunFilter {
  Strings models;  ///< Any of these.
  StringMap tags;  ///< All of these. A commit may be given by its start.

  [[nodiscard]] bool admits(const Run& run) const;
};

/// Oldest first, without any that are too damaged to read.
std::vector<Run> stored_runs(const RunFilter& filter, const Context& context);

/// Stores a run from a file, unless it is there already, and returns it under its id in the store.
Run import_run(Run run, const Context& context);

}  // namespace mlrace
