#pragma once

#include <memory>

#include "domain/checkpoint.hpp"
#include "provision/setup_context.hpp"
#include "quality/scorer.hpp"

namespace mlrace {

/// Judges a model's outputs by the function in the user's `file`. Throws InputError if the model's
/// outputs have no fixed shape. `setup` must outlive it.
std::unique_ptr<Scorer> own_metric_scorer(const Path& file, const Encoding& encoding,
                                          const Checkpoint& checkpoint, const SetupContext& setup);

}  // namespace mlrace
