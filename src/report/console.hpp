#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "report/document.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// What a descriptor is connected to, with NO_COLOR and TERM taken into account.
Terminal terminal_at(int descriptor);

/// Progress on standard error. On a terminal it is one line, which vanishes; in a pipe it is a
/// plain line for each stage, and another every 20 s.
class Console final : public Progress {
 public:
  /// `verbose` passes on what child processes write.
  explicit Console(bool verbose);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override { clear(); }

  void stage(std::string_view activity) override;
  void detail(std::string_view state) override;
  void time_left(Seconds left) override { left_ = left; }
  void tick() override;
  void note(std::string_view message) override;
  void child_output(std::string_view text) override;

  /// For a plan file that asks for it.
  void make_verbose();
  /// Makes way for other output.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::string status() const;
  void draw();
  void print_line(const std::string& line);

  bool verbose_;
  bool live_;
  bool visible_ = false;
  std::string activity_ = "Preparing";
  std::string state_;
  std::optional<Seconds> left_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point printed_ = began_;
  Clock::time_point drawn_;
  std::size_t frame_ = 0;
};

}  // namespace mlrace
