#pragma once

#include "models/model_source.hpp"

namespace mlrace {

/// A PEFT adapter, such as LoRA. It is merged into its base model, which then races as any other.
const ModelSource& peft_source();

}  // namespace mlrace
