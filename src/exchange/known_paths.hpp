#pragma once

#include <functional>
#include <string>

#include "domain/run.hpp"

namespace mlrace {

/// The values in a run's command and plan that are paths, as the user typed them and as mlrace
/// resolved them.
Strings paths_in(const Run& run);

/// The shell command with each word replaced by what `change` makes of it. `change` sees no quotes.
std::string change_words(const std::string& command,
                         const std::function<std::string(const std::string&)>& change);

}  // namespace mlrace
