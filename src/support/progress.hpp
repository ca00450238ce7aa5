#pragma once

#include <string>
#include <string_view>

#include "support/text.hpp"
#include "support/units.hpp"

namespace mlrace {

/// Where the stages say what they are doing. This base class says nothing.
class Progress {
 public:
  virtual ~Progress() = default;

  /// A new activity has begun.
  virtual void stage(std::string_view /*activity*/) {}
  /// How the current activity is going; it may change many times a second.
  virtual void detail(std::string_view /*state*/) {}
  /// About how long the work will still take. It holds until the next activity.
  virtual void time_left(Seconds /*left*/) {}
  /// Time has passed while waiting.
  virtual void tick() {}
  /// Something that the user should still see afterwards.
  virtual void note(std::string_view /*message*/) {}
  /// Notes on the answers that a contender changes. They hold the user's text, and are never kept.
  virtual void changed_answers(const std::string& /*contender*/, const Strings& lines) {
    for (const std::string& line : lines) note(line);
  }
  /// What a child process wrote.
  virtual void child_output(std::string_view /*text*/) {}
};

}  // namespace mlrace
