#include "tune/tune_progress.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

namespace mlrace {

void TuneProgress::enter(const Leg& leg) {
  const auto later = std::span(legs_).subspan(current_ + 1);
  const auto next = std::ranges::find(later, leg.title, &Leg::title);
  if (next == later.end()) return;
  if (!legs_[current_].is_bounded) {
    done_ += legs_[current_].usual;
    taken_ += Clock::now() - leg_began_;
  }
  current_ += static_cast<std::size_t>(next - later.begin()) + 1;
  leg_began_ = Clock::now();
}

// The legs to come are guessed to keep the pace of those so far, and one that overruns to have a
// fifth still to go. A warm cache makes the first leg a poor guide, so the usual pace counts too.
Seconds TuneProgress::left() const {
  constexpr Seconds kUsualPaceCounts{30};
  constexpr double kOverrun = 0.2;
  const double pace = (taken_ + kUsualPaceCounts) / (done_ + kUsualPaceCounts);
  const auto expected = [&](const Leg& one) { return one.usual * (one.is_bounded ? 1 : pace); };
  const Seconds spent = Clock::now() - leg_began_;
  Seconds total = std::max(expected(legs_[current_]) - spent, kOverrun * spent);
  for (const Leg& later : std::span(legs_).subspan(current_ + 1)) total += expected(later);
  return total;
}

void TuneProgress::stage(std::string_view activity) {
  // A race counts its cases, and each of these has only one.
  constexpr std::string_view kOnlyCase = "[1/1] ";
  shown_.stage(fmt::format("[{}/{}] {}", current_ + 1, legs_.size(),
                           activity.starts_with(kOnlyCase) ? legs_[current_].title : activity));
  shown_.time_left(left());
}

void TuneProgress::detail(std::string_view state) {
  shown_.time_left(left());
  shown_.detail(state);
}

void TuneProgress::tick() {
  shown_.time_left(left());
  shown_.tick();
}

void TuneProgress::changed_answers(const std::string& contender, const Strings& lines) {
  changed_answers_[contender] = lines;
}

void TuneProgress::show_changed_answers(const std::string& contender) {
  shown_.changed_answers(contender, changed_answers_[contender]);
}

}  // namespace mlrace
