#pragma once

#include <vector>

#include "support/units.hpp"

namespace mlrace {

/// A fixed workload of arithmetic and memory reads, some milliseconds long. Its time tells how fast
/// the machine is at the moment. Stored runs are compared by it, so it must never change.
class Yardstick {
 public:
  /// It runs on the first few of `cpus`, one after another.
  explicit Yardstick(std::vector<int> cpus);

  /// The mean over those CPUs.
  [[nodiscard]] Seconds measure() const;

 private:
  std::vector<int> cpus_;
  std::vector<float> values_;
};

}  // namespace mlrace
