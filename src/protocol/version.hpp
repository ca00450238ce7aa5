#pragma once

#include <string_view>

namespace mlrace {

// See docs/protocol.md.
constexpr std::string_view kGreeting = "mlrace-worker";
constexpr int kProtocolVersion = 1;
constexpr const char* kChannelVariable = "MLRACE_FD";

}  // namespace mlrace
