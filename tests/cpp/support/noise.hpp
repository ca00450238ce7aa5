#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <string_view>

#include "core/names.hpp"
#include "core/units.hpp"

namespace mlrace {

enum class Noise { quiet, hog, hog_single_calls, drift, bursts, heavy_tails };
constexpr auto names_of(Noise /*tag*/) {
  return std::to_array<std::string_view>(
      {"quiet", "hog", "hog_single_calls", "drift", "bursts", "heavy_tails"});
}

/// The factor by which the machine stretches the next call, which starts at the given time. The
/// first three kinds replay tests/data/noise in recorded order, from a random place.
std::function<double(Seconds)> make_noise(Noise kind, std::mt19937_64& engine);

}  // namespace mlrace
