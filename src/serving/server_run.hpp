#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "domain/failure.hpp"
#include "serving/serve_race.hpp"
#include "serving/tally.hpp"

namespace mlrace {

/// A real server's launches, its check and its windows.
class ServerRun final : public RacedServer {
 public:
  ServerRun(const ServerEntry& entry, ServeRace& race, Listener& listener, Progress& progress);

  [[nodiscard]] const std::string& name() const override { return result_.name; }
  [[nodiscard]] bool has_failed() const override { return result_.status != Status::ok; }

  void make_ready() override;
  void stop() override { served_.stop(); }
  [[nodiscard]] Bytes memory() const override { return served_.is_running() ? memory_ : 0; }
  [[nodiscard]] Seconds idle_latency() const override { return idle_latency_; }

  std::optional<ServedWindow> take_turn(const Load& load) override;
  void record(int round, int launch) override;
  [[nodiscard]] const std::vector<ServedWindow>& windows() const override {
    return tally_.windows();
  }

  [[nodiscard]] Result result() const override;

 private:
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
  Turn latest_;
  Seconds idle_latency_{};
  std::optional<double> latest_rate_;
  std::set<std::string> shown_faults_;  // By their kind.
  int windows_without_answer_ = 0;
  Bytes memory_ = 0;
  Seconds cpu_time_{};
  Seconds window_time_{};
};

}  // namespace mlrace
