#pragma once

#include "domain/checkpoint.hpp"
#include "models/checkpoint_source.hpp"
#include "models/model_source.hpp"

namespace mlrace {

/// Seeds, converts or cuts down the published files as the model asks, and reads its signature.
/// Throws InputError, and Failure if no stack could run it.
Checkpoint make_checkpoint(const CheckpointSource& source, const ModelJob& job);

}  // namespace mlrace
