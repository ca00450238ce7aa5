#pragma once

#include <vector>

#include "tune/tuning.hpp"

namespace mlrace {

/// The candidates that were not shipped, each by the last race that it ran. Those that lost on
/// speed alone come last, and all but the nearest of them are only counted.
std::vector<Rejection> rejections_in(const Tuning& tuning);

}  // namespace mlrace
