#pragma once

#include "support/text.hpp"

// The CPU's instruction sets that a model's speed or precision depends on, as Linux names them.
namespace mlrace {

/// Those that this CPU has.
Strings present_instructions();

/// Those of `wanted` that it does not have.
Strings lacking_instructions(const Strings& wanted);

}  // namespace mlrace
