#pragma once

#include "domain/checkpoint.hpp"
#include "domain/pipeline.hpp"
#include "protocol/contender_client.hpp"
#include "provision/setup_context.hpp"

namespace mlrace {

/// Has the bundle in `folder` continue some hard prompts. It must read them as the model's own
/// tokenizer does, choose the tokens that the winner does, and spell those as that tokenizer does.
/// Returns how many prompts that were. Throws Failure.
std::size_t check_generation(const Path& folder, const Checkpoint& checkpoint,
                             const WorkerSpec& raced, const GenerationRules& rules, Case spec,
                             const SetupContext& setup);

}  // namespace mlrace
