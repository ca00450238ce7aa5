#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "support/progress.hpp"

namespace mlrace {

/// A part of a tune.
struct Leg {
  std::string_view title;
  Seconds usual;  ///< For a base-sized encoder on two cores. Only the legs' proportions matter.
  bool is_bounded = false;  ///< Whether `usual` is a budget of wall time, whatever the model.
};

namespace leg {

constexpr Leg kPreparing{"Preparing", Seconds(60)};
constexpr Leg kSearching{"Searching", Seconds(70)};
constexpr Leg kRefining{"Refining", Seconds(25)};
constexpr Leg kConfirming{"Confirming", Seconds(35)};
constexpr Leg kServing{"Fitting the server", Seconds(100), true};
constexpr Leg kShipping{"Shipping", Seconds(30)};

}  // namespace leg

/// Shows the races and set-ups of a tune as one piece of work, with the time that all of it has
/// left.
class TuneProgress final : public Progress {
 public:
  /// It begins on the first of the legs.
  TuneProgress(Progress& shown, std::vector<Leg> legs) : shown_(shown), legs_(std::move(legs)) {}

  /// Goes on to the next leg with this one's title.
  void enter(const Leg& leg);
  [[nodiscard]] Seconds elapsed() const { return Clock::now() - began_; }
  /// Of all the candidates' changed answers, only the shipped one's are worth reading.
  void show_changed_answers(const std::string& contender);

  void stage(std::string_view activity) override;
  void detail(std::string_view state) override;
  void tick() override;
  void note(std::string_view message) override { shown_.note(message); }
  void changed_answers(const std::string& contender, const Strings& lines) override;
  void child_output(std::string_view text) override { shown_.child_output(text); }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] Seconds left() const;

  Progress& shown_;
  std::vector<Leg> legs_;
  std::size_t current_ = 0;
  Clock::time_point began_ = Clock::now();
  Clock::time_point leg_began_ = began_;
  Seconds done_{};   ///< The usual time of the legs so far that have no bound.
  Seconds taken_{};  ///< What those took.
  std::map<std::string, Strings> changed_answers_;
};

}  // namespace mlrace
