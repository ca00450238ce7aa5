#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/connection.hpp"

namespace mlrace {

/// A worker that is wanted.
struct Launch {
  Command command;
  /// Its first request, as JSON, which tells what it will import. Empty unless it is the Python
  /// worker with a framework of mlrace's choice.
  std::string purpose;
  /// Further changes to its environment, which no import depends on.
  decltype(Command::environment) variables;
  /// Workers of different series share no memory layout, so their speeds vary independently.
  int series = 0;
  std::optional<Seconds> timeout;  ///< For each import.
};

/// What went into a worker before it was launched.
struct HeadStart {
  std::optional<Seconds> time = Seconds(0);  ///< Empty if the run was suspended meanwhile.
  bool overlapped = false;                   ///< Whether other work shared the machine with it.
};

/// Starts workers. This base class gives each a fresh process.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// Returns once a launch would take no time to speak of. Throws Interrupted.
  virtual HeadStart prepare(const Launch& /*launch*/) { return {}; }
  /// Begins the same in the background, and tells whether it is done.
  virtual bool is_prepared(const Launch& /*launch*/) { return true; }
  /// The processes that are at work in the background.
  [[nodiscard]] virtual std::vector<Child*> at_work() { return {}; }
  /// Waits until there are none. Throws Interrupted.
  virtual void finish() {}

  /// Throws Failure.
  virtual std::unique_ptr<Connection> launch(const Launch& launch);

  /// Equal for launches with the same command that import the same.
  virtual std::string imports_of(const Launch& /*launch*/) { return ""; }
  /// Gives up what it holds for later launches, if that is more than `room`.
  virtual void fit_into(Bytes /*room*/) {}
};

inline std::unique_ptr<Connection> Launcher::launch(const Launch& launch) {
  Command command = launch.command;
  for (const auto& [name, value] : launch.variables) command.environment[name] = value;
  return std::make_unique<Connection>(std::move(command));
}

}  // namespace mlrace
