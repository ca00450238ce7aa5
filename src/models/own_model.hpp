#pragma once

#include "models/model_source.hpp"

namespace mlrace {

/// The user's own model: a .py file whose `build()` returns a PyTorch or Keras model, or a .keras
/// file.
const ModelSource& own_model_source();

}  // namespace mlrace
