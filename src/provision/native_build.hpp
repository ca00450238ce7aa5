#pragma once

#include "provision/setup_context.hpp"

namespace mlrace {

/// The C++ compiler. If there is none, throws a Failure that says that `purpose` needs one.
Path require_compiler(const std::string& purpose);

/// The stack's worker program. If the catalogue names a source file, that is compiled against the
/// package in the folder `runtime`, and cached under the package's `identity`. Throws Failure.
Path obtain_worker(const Stack& stack, const NativeWorker& native, const Path& runtime,
                   const std::string& identity, const SetupContext& setup);

/// The file whose path starts with `stem`, as a library's may end in its version. Throws Failure.
Path find_library(const Path& stem);

}  // namespace mlrace
