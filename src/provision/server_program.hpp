#pragma once

#include "provision/python_pool.hpp"

namespace mlrace {

/// A server's program, and the versions of what it was installed from.
struct ServerProgram {
  Path path;
  StringMap versions;
};

/// The contender's own program, or else one that mlrace installs, or else the one on PATH. `python`
/// is that of the stack's environment. Throws Failure.
ServerProgram obtain_server_program(const Contender& contender, const Server& server,
                                    const Path& python, const SetupContext& setup);

}  // namespace mlrace
