#pragma once

#include "provision/setup_context.hpp"

namespace mlrace {

/// The C++ compiler. If there is none, throws a Failure that says that `purpose` needs one.
Path require_compiler(const std::string& purpose);

/// Compiles the stack's `source` against the package in the folder `runtime`, and caches it under
/// the package's `identity`. The result is its worker, or the library that its worker loads. Throws
/// Failure.
Path compile_source(const Stack& stack, const NativeWorker& native, const Path& runtime,
                    const std::string& identity, const SetupContext& setup);

/// The file whose path starts with `stem`, as a library's may end in its version. Throws Failure.
Path find_library(const Path& stem);

}  // namespace mlrace
