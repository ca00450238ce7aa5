#pragma once

#include "provision/checkpoint.hpp"

namespace mlrace {

/// The user's graph file as a checkpoint, whose inputs a runtime that reads it has told. Throws
/// InputError, and Failure if no contender reads it.
Checkpoint read_graph_model(const Model& model, const ModelFiles& files, const SetupContext& setup,
                            PythonPool& pythons);

}  // namespace mlrace
