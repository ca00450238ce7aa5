#pragma once

#include "models/checkpoint_source.hpp"

namespace mlrace {

/// Asks the model's library what it is and takes; the answer is cached. Needs no weights. Throws
/// InputError, and Failure if no stack could run the model.
Signature read_signature(const CheckpointSource& source, const ModelJob& job);

}  // namespace mlrace
