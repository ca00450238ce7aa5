#pragma once

#include "domain/checkpoint.hpp"
#include "protocol/contender_client.hpp"

namespace mlrace {

/// Whether some case pads the user's examples only to the longest of each batch.
bool keeps_lengths(const Plan& plan, const Checkpoint& checkpoint);

/// Where the batches differ in shape, a stack takes the options for that, or else needs buckets.
/// Throws Failure if it needs them, and padding would change the model's answers.
void fit_to_mixed_shapes(WorkerSpec& worker, const Stack& stack, bool pads_exactly);

}  // namespace mlrace
