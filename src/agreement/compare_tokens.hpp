#pragma once

#include "agreement/output_check.hpp"

namespace mlrace {

/// Carries `logits`, the judgement of the first token's logits, on to the generated tokens.
///
/// A row may part from the reference's only where the reference itself all but chose that token:
/// within what an error of the logits' limit could change. It is not compared from there on.
/// Throws Error if the tokens are missing or too few.
OutputCheck compare_tokens(const Path& reference, const Path& candidate, Agreement logits);

}  // namespace mlrace
