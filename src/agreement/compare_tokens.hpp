#pragma once

#include "agreement/comparator.hpp"

namespace mlrace {

/// Compares the first token's logits as tensors, and then the generated tokens.
///
/// A row may part from the reference's only where the reference itself all but chose that token:
/// within what an error of the logits' limit could change. It is not compared from there on.
const Comparator& token_comparator();

}  // namespace mlrace
