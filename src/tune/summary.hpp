#pragma once

#include <optional>
#include <string>

#include "tune/tuning.hpp"

namespace mlrace {

/// What was handed over, with its gain; or why nothing was.
std::string tuning_sentence(const Tuning& tuning);

/// What it would take to admit the fastest candidate, if the examples were too few for it.
std::optional<std::string> prospect(const Tuning& tuning);

TuningSummary summarise(const Tuning& tuning);

}  // namespace mlrace
