#pragma once

#include "models/checkpoint_source.hpp"

namespace mlrace {

/// Segment Anything: a transformers model whose sizes lie in the configs of its parts.
const CheckpointSource& sam_source();

}  // namespace mlrace
