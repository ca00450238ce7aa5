#pragma once

#include <span>
#include <string>
#include <vector>

#include "domain/run.hpp"

namespace mlrace {

/// One contender's times in one case on one machine, in order. It points into the runs.
struct Series {
  struct Point {
    const Run* run = nullptr;
    const Result* result = nullptr;
    double ms = 0;            ///< For a server's highest rate, the time between its arrivals.
    double corrected_ms = 0;  ///< Had the machine always run at its usual speed.
  };

  struct Change {
    const Run* first = nullptr;  ///< The first run at the new level, or of a drift.
    const Run* last = nullptr;
    bool is_drift = false;
    Estimate ratio;  ///< Of the new time to the old.
  };

  std::string machine;
  Case spec;
  std::string contender;
  std::vector<Point> points;
  std::vector<Change> changes;
};

/// A run without a date keeps its place.
void sort_by_time(std::vector<Run>& runs);

/// The series in `runs`, which are in order of time. A tune has none.
std::vector<Series> trace_history(std::span<const Run> runs);

}  // namespace mlrace
