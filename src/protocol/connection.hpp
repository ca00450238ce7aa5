#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "process/child.hpp"
#include "protocol/capabilities.hpp"

namespace mlrace {

/// A worker process, spoken to one request at a time.
class Connection {
 public:
  /// Starts the worker. Its greeting is awaited by the first request.
  explicit Connection(Command command);
  /// The worker that `parent` forks on this request, and which keeps it alive. Throws Failure.
  Connection(std::shared_ptr<Connection> parent, const nlohmann::ordered_json& request,
             const WaitOptions& waiting);

  /// The worker's successful reply. Throws InputError if it blames the user's input, and Failure
  /// if it refuses, dies, hangs or answers nonsense.
  nlohmann::ordered_json request(const nlohmann::ordered_json& message, const WaitOptions& waiting);
  /// The same in two halves, so that the caller can see to other workers in between.
  void send(const nlohmann::ordered_json& message, const WaitOptions& waiting);
  nlohmann::ordered_json await_reply(const WaitOptions& waiting);

  /// Waits for the greeting, unless it has come. Throws Failure.
  const Capabilities& capabilities(const WaitOptions& waiting);

  [[nodiscard]] Child& child() { return child_; }

 private:
  nlohmann::ordered_json receive(const WaitOptions& waiting);
  [[noreturn]] void explain_death(const WaitOptions& waiting);

  std::uint64_t kills_when_last_alive_;
  std::shared_ptr<Connection> parent_;  // Whose keeper would kill this worker with it.
  Child child_;
  std::optional<Capabilities> capabilities_;  // Empty until the greeting.
};

}  // namespace mlrace
