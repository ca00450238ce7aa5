#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "domain/failure.hpp"
#include "serving/serve_race.hpp"
#include "serving/tally.hpp"

namespace mlrace {

/// One server's part in one case: its launches, its check and its windows. A failure ends that
/// part, and becomes its status.
class ServerRun {
 public:
  /// One window, and what came of it.
  struct Window {
    ServedWindow summary;
    LoadOutcome outcome;
  };
  /// What it did in one round: the window that counts, and those that only tried a rate.
  struct Turn {
    Window counted;
    std::vector<ServedWindow> trials;
  };

  ServerRun(const ServerEntry& entry, ServeRace& race, Listener& listener, Progress& progress);

  /// Starts, checks and warms up the server unless it is running, and leaves it paused.
  void make_ready();
  void stop() { served_.stop(); }
  /// Sends the load, or with --rate max seeks the highest rate. Empty if the server has failed.
  std::optional<Turn> take_turn(const Load& load);
  void record(const Turn& turn, int round, int launch);

  [[nodiscard]] const std::string& name() const { return result_.name; }
  [[nodiscard]] bool has_failed() const { return result_.status != Status::ok; }
  [[nodiscard]] const Tally& tally() const { return tally_; }
  /// Of a request that has the server to itself.
  [[nodiscard]] Seconds idle_latency() const { return idle_latency_; }
  /// As last measured; nothing once it has stopped.
  [[nodiscard]] Bytes memory() const { return served_.is_running() ? memory_ : 0; }
  [[nodiscard]] Result result() const;

 private:
  void launch();
  std::vector<Reply> ask_each(const Strings& prompts, std::optional<int> new_tokens,
                              bool forces_length);
  void check_answers();
  void warm_up();
  void count_tokens(std::vector<Reply>& replies) const;
  Window run_window(const Load& load, const std::function<bool(const Reply&)>& should_stop = {});
  Turn run_at_fixed_load(const Load& load);
  bool keeps_up(const Window& window, std::uint64_t seed);
  Turn seek_highest_rate(std::uint64_t seed);
  /// The fault in words that may be stored. What the server said of it goes to the terminal.
  std::string explain(const Fault& fault);
  void note_memory();
  void fail(const Failure& failure);

  const ServerEntry& entry_;
  ServeRace& race_;
  Listener& listener_;
  Progress& progress_;
  Served served_;
  Result result_;
  Tally tally_;
  Seconds idle_latency_{};
  std::optional<double> latest_rate_;
  std::set<std::string> shown_faults_;  // By their kind.
  int windows_without_answer_ = 0;
  Bytes memory_ = 0;
  Seconds cpu_time_{};
  Seconds window_time_{};
};

}  // namespace mlrace
