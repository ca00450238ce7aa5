#pragma once

#include "provision/setup_context.hpp"

namespace mlrace {

/// Throws Failure, which says that `purpose` needs one, if there is none.
Path require_compiler(const std::string& purpose);

/// The stack's worker program. One that must be compiled is, once, against `runtime`: the folder of
/// the package whose `identity` is given. Throws Failure.
Path obtain_worker(const Stack& stack, const NativeWorker& native, const Path& runtime,
                   const std::string& identity, const SetupContext& setup);

}  // namespace mlrace
