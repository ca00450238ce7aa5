#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/names.hpp"
#include "race/race.hpp"

namespace mlrace {

enum class Noise { quiet, hog, hog_single_calls, drift, bursts, heavy_tails, shuffled };
constexpr auto names_of(Noise /*tag*/) {
  return std::to_array<std::string_view>(
      {"quiet", "hog", "hog_single_calls", "drift", "bursts", "heavy_tails", "shuffled"});
}

inline constexpr std::array kNoises{Noise::quiet, Noise::hog,    Noise::hog_single_calls,
                                    Noise::drift, Noise::bursts, Noise::heavy_tails};

/// Runs `race` between scripted contenders, whose true times are `slowness` times a 65 ms step. The
/// first three kinds of noise replay tests/data/noise in recorded order, from a random place.
/// `shuffled` draws from the quiet recording at random, which takes out its drift.
CaseResult race_under(Noise kind, const std::vector<double>& slowness, std::uint64_t seed,
                      Race race);

}  // namespace mlrace
