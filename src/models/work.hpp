#pragma once

#include <optional>

#include "domain/checkpoint.hpp"
#include "domain/result.hpp"
#include "provision/python_pool.hpp"

namespace mlrace {

/// The operations and bytes of a forward step, counted once and cached. Empty for other tasks, and
/// for a model whose path depends on its data.
std::optional<Work> count_work(const Checkpoint& checkpoint, const Case& spec,
                               const SetupContext& setup, PythonPool& pythons);

}  // namespace mlrace
