#pragma once

#include <vector>

#include "agreement/comparator.hpp"
#include "data/batches.hpp"
#include "quality/scorer.hpp"

namespace mlrace {

/// Each example's own part of a batch's output, without what only padding has caused. Throws Error
/// if the output does not have a row for each.
std::vector<Output> outputs_by_example(const Output& output, const Batch& batch,
                                       const Scorer& scorer);

/// Rewrites the outputs of a pass over `batches` as one list of all the examples' own values, which
/// is the same however the batches were padded. Throws Error.
void flatten_pass(const Path& file, const std::vector<Batch>& batches, const Head& head,
                  const Encoding& encoding);

/// Compares what `flatten_pass` has written.
const Comparator& pass_comparator(const Head& head);

}  // namespace mlrace
