#pragma once

#include <optional>

#include "race/interfaces.hpp"

namespace mlrace {

/// Times a stretch of work.
class Stopwatch {
 public:
  explicit Stopwatch(const Clock& clock)
      : clock_(clock), start_(clock.now()), suspensions_(clock.suspensions()) {}

  /// Empty if the run was suspended meanwhile.
  [[nodiscard]] std::optional<Seconds> elapsed() const {
    const Seconds now = clock_.now();
    if (clock_.suspensions() != suspensions_) return std::nullopt;
    return now - start_;
  }

 private:
  const Clock& clock_;
  Seconds start_;
  int suspensions_;
};

}  // namespace mlrace
