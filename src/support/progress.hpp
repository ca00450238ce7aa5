#pragma once

#include <string_view>

namespace mlrace {

/// Where the stages say what they are doing. This base class says nothing.
class Progress {
 public:
  virtual ~Progress() = default;

  /// A new activity has begun.
  virtual void stage(std::string_view /*activity*/) {}
  /// How the current activity is going; it may change many times a second.
  virtual void detail(std::string_view /*state*/) {}
  /// Time has passed while waiting.
  virtual void tick() {}
  /// Something that the user should still see afterwards.
  virtual void note(std::string_view /*message*/) {}
  /// What a child process wrote.
  virtual void child_output(std::string_view /*text*/) {}
};

}  // namespace mlrace
