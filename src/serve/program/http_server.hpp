#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "serve/batcher.hpp"

namespace mlrace::serve {

/// Where the server listens, and who may ask it.
struct Access {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8080;
  std::optional<std::string> key;
  bool is_open = false;  ///< Whether an address beyond loopback may do without a key.
};

/// Serves until SIGTERM or SIGINT, and then finishes the requests that it has begun to read.
/// `on_ready` is given the URL. Throws InputError.
void serve_http(const Access& access, const ServedModel& model, Batcher& batcher,
                const std::function<void(const std::string&)>& on_ready);

}  // namespace mlrace::serve
