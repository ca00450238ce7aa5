#include "machine/yardstick.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include <sched.h>

#include "machine/cpu_kernels.hpp"

namespace mlrace {

Yardstick::Yardstick(std::vector<int> cpus) : cpus_(std::move(cpus)) {
  constexpr std::size_t kMostCpus = 4;
  constexpr Bytes kBeyondOwnCaches = 8 * kMiB;
  cpus_.resize(std::min(cpus_.size(), kMostCpus));
  values_.assign(kBeyondOwnCaches / sizeof(float), 1);
}

Seconds Yardstick::measure() const {
  constexpr std::size_t kPasses = 400'000;
  cpu_set_t usual{};
  sched_getaffinity(0, sizeof usual, &usual);
  Seconds total{};
  for (const int cpu : cpus_) {
    cpu_set_t only{};
    CPU_SET(static_cast<std::size_t>(cpu), &only);
    sched_setaffinity(0, sizeof only, &only);
    add_up(values_);  // Or else the time would depend on what the last turn left in the cache.
    const auto start = std::chrono::steady_clock::now();
    add_up(values_);
    multiply_add(kPasses);
    total += std::chrono::steady_clock::now() - start;
  }
  sched_setaffinity(0, sizeof usual, &usual);
  return total / static_cast<double>(cpus_.size());
}

}  // namespace mlrace
