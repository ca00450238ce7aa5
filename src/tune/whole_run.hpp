#pragma once

#include "store/store.hpp"
#include "tune/tuning.hpp"

namespace mlrace {

/// The tune as one run, with its summary and with a case for each stage. `stages` has their
/// samples.
Run whole_run(const Tuning& tuning, const Store& stages);

}  // namespace mlrace
