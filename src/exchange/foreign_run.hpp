#pragma once

#include <string>

#include "exchange/result_file.hpp"

namespace mlrace {

// What the readers of other tools' files share.

/// An empty run from a file of this format.
Run foreign_run(const std::string& format);

/// A case of which only the hints are known.
Case hinted_case(const ImportHints& hints);

/// Adds a case with this one result, which was raced against nothing.
void add_lone_result(Run& run, const Case& spec, Result result);

}  // namespace mlrace
