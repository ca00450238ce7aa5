#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace mlrace::heads {

/// The tokens of a long sound, from those of its overlapping windows. As in transformers' pipeline,
/// two windows meet in the middle of the stretch where they agree best.
std::vector<std::int64_t> join_transcripts(std::vector<std::vector<std::int64_t>> windows,
                                           std::span<const std::int64_t> special_tokens);

}  // namespace mlrace::heads
