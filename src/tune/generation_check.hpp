#pragma once

#include "domain/checkpoint.hpp"
#include "protocol/contender_client.hpp"
#include "provision/setup_context.hpp"

namespace mlrace {

/// What a bundle that generates is held against.
struct RacedDecoder {
  const Checkpoint& checkpoint;
  const Path& python;  ///< Which has the model's own tokenizer.
  const WorkerSpec& winner;
};

/// Has the bundle in `folder` continue some hard prompts. It must read them as the model's own
/// tokenizer does, choose the tokens that the winner does, and spell those as that tokenizer does.
/// Returns how many prompts that were. Throws Failure.
std::size_t check_generation(const Path& folder, const RacedDecoder& raced, Case spec,
                             const SetupContext& setup);

}  // namespace mlrace
