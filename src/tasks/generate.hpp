#pragma once

#include "tasks/task_definition.hpp"

namespace mlrace {

inline constexpr TaskParameter kTokensToGenerate{"new-tokens", "Tokens to generate (default: 32)",
                                                 &Case::new_tokens, 32, 1 << 24};

/// A step continues a prompt greedily, by a fixed number of tokens.
const TaskDefinition& generate_task();

}  // namespace mlrace
