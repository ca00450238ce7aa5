#pragma once

#include <chrono>
#include <cstddef>

#include "support/units.hpp"

// docs/server.md states each of these.
namespace mlrace::serve::limit {

constexpr Bytes kTextBody = 2 * kMiB;
constexpr Bytes kMediaBody = 32 * kMiB;  ///< For images, sounds and arrays.
constexpr Bytes kAllBodies = 128 * kMiB;
constexpr std::size_t kExamplesARequest = 2048;
constexpr std::size_t kQueuedExamples = 8192;
constexpr std::size_t kConnections = 512;
/// For all of a request to arrive, and again for its answer to be taken.
constexpr std::chrono::seconds kTransfer{30};

}  // namespace mlrace::serve::limit
