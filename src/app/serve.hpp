#pragma once

#include <string>

#include "run/context.hpp"

namespace mlrace {

/// What `mlrace serve` is asked for.
struct ServeRequest {
  Path bundle;
  std::string host;
  int port = 0;
  bool needs_no_key = false;
};

/// Replaces this process with the bundle's server. Throws Error.
[[noreturn]] void become_server(const ServeRequest& request, const Context& context);

}  // namespace mlrace
