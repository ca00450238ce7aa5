#pragma once

#include <memory>
#include <optional>
#include <string>

#include "domain/result.hpp"
#include "serving/endpoint.hpp"
#include "serving/server_process.hpp"

namespace mlrace {

/// One server in a race: the user's own at a URL, or one that mlrace starts.
struct ServerEntry {
  Result result;  ///< What is known of it beforehand.
  /// For a server that is started, its `url` is only the path. Without a `model`, it is asked.
  Endpoint::Settings endpoint;
  std::optional<ServerLaunch> launch;
};

/// The connection to one server, and its process if mlrace has started it.
class Served {
 public:
  Served(const ServerEntry& entry, const Case& spec, Progress& progress)
      : entry_(entry), spec_(spec), progress_(progress) {}

  /// Returns once it is ready. Throws Failure.
  void start();
  void stop();
  [[nodiscard]] bool is_running() const { return endpoint_ != nullptr; }

  // These do nothing to the user's own server.

  void pause();
  void resume();
  /// Throws Failure if it has ended.
  void watch();
  /// The same, after a moment in which one that has just died is seen to have.
  void await_death();
  /// What it holds now, if that can be known.
  std::optional<Bytes> memory();
  Seconds cpu_time();

  /// It must be running.
  [[nodiscard]] Endpoint& endpoint() { return *endpoint_; }

 private:
  void await_readiness(const std::string& path);

  const ServerEntry& entry_;
  const Case& spec_;
  Progress& progress_;
  std::unique_ptr<ServerProcess> process_;
  std::unique_ptr<Endpoint> endpoint_;
};

}  // namespace mlrace
