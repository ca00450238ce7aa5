#pragma once

#include "support/options.hpp"
#include "support/paths.hpp"

namespace mlrace {

constexpr OptionSpec kWithServerOption{"with-server", "", "Output",
                                       "Put the HTTP server and a Dockerfile into the bundle"};

/// Copies the server into the bundle in `folder`, with the libraries that a bare Debian lacks.
/// Throws Error.
void add_server(const Path& program, const Path& folder);

}  // namespace mlrace
