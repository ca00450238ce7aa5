#include "app/serve.hpp"

#include <cstdint>
#include <limits>

#include "cli/command.hpp"

namespace mlrace::cli {
namespace {

constexpr OptionSpec kServeHost{"host", "ADDRESS", "Server",
                                "Where to listen (default: 127.0.0.1)"};
constexpr OptionSpec kServePort{"port", "N", "Server", "0 takes a free one (default: 8080)"};
constexpr OptionSpec kServeNoKey{"no-key", "", "Server",
                                 "Let other machines ask without the key of MLRACE_SERVE_KEY"};

int serve_bundle(const Invocation& invocation) {
  constexpr int kUsualPort = 8080;
  const Options& options = invocation.options;
  const auto port = options.integer(kServePort, 0, std::numeric_limits<std::uint16_t>::max());
  become_server(
      {user_path(invocation.operands.front()), options.text(kServeHost).value_or("127.0.0.1"),
       static_cast<int>(port.value_or(kUsualPort)), options.has(kServeNoKey)},
      invocation.context());
}

}  // namespace

Subcommand serve_command() {
  return {"serve",
          "Answer HTTP requests with a bundle",
          {"DIR", "A bundle", 1, 1},
          {kServeHost, kServePort, kServeNoKey},
          "  mlrace serve bundle\n"
          "  MLRACE_SERVE_KEY=secret mlrace serve bundle --host 0.0.0.0 --port 80",
          serve_bundle};
}

}  // namespace mlrace::cli
