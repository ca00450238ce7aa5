#pragma once

#include "domain/result.hpp"
#include "serving/load.hpp"

namespace mlrace {

/// One server's part in one case, as a race sees it. A failure ends that part, and becomes its
/// status.
class RacedServer {
 public:
  virtual ~RacedServer() = default;

  [[nodiscard]] virtual const std::string& name() const = 0;
  [[nodiscard]] virtual bool has_failed() const = 0;

  /// Starts, checks and warms it up unless it is running, and leaves it paused.
  virtual void make_ready() = 0;
  virtual void stop() = 0;
  /// As last measured; nothing once it has stopped.
  [[nodiscard]] virtual Bytes memory() const = 0;
  /// Of a request that has the server to itself.
  [[nodiscard]] virtual Seconds idle_latency() const = 0;

  /// Sends the load, or with --rate max seeks the highest rate. Gives the window that would count,
  /// or nothing if the server has failed.
  virtual std::optional<ServedWindow> take_turn(const Load& load) = 0;
  /// Counts the latest turn.
  virtual void record(int round, int launch) = 0;
  /// Those so far, an earlier race's too.
  [[nodiscard]] virtual const std::vector<ServedWindow>& windows() const = 0;

  /// Its result, but for the ratios.
  [[nodiscard]] virtual Result result() const = 0;
};

}  // namespace mlrace
