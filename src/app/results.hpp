#pragma once

#include <string>

#include "exchange/result_file.hpp"
#include "run/context.hpp"

namespace mlrace {

/// How much of a run to read: its results alone, or every timed call too.
enum class Detail { results, samples };

/// The run that `name` stands for: an id, the start of one, "last", or a file of results.
/// Throws InputError.
Run find_run(const std::string& name, Detail detail, const Context& context);

/// Stores the file's run, unless it is there already, and returns it under its id in the store.
Run import_run(const Path& file, const ImportHints& hints, const Context& context);

}  // namespace mlrace
