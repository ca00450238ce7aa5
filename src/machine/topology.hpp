#pragma once

#include <vector>

#include "domain/run.hpp"
#include "machine/card.hpp"
#include "support/files.hpp"

namespace mlrace {

/// The machine, as far as this process may use it.
struct Topology {
  Machine machine;
  /// One CPU of each physical core, and then their hardware-thread siblings.
  std::vector<int> cpus;
  /// One thread a physical core, within the container's quota.
  int default_threads = 1;
  Bytes cache = 0;  ///< Of the last level, and all of it.
  std::vector<Card> cards;

  static Topology detect();
  /// Throws Error if there is none.
  void find_cards();
  /// Finds the cards, if any of the cases needs one. Throws InputError if it is not there.
  void find_cards_for(const std::vector<Case>& cases);

  /// The CPUs that a worker with this many threads is held to.
  [[nodiscard]] std::vector<int> cpus_for(int threads) const;
};

/// Differs between CPUs that could not run each other's code.
std::string processor_identity();

/// The running program's own file.
Path own_executable();

}  // namespace mlrace
