#pragma once

#include <functional>
#include <vector>

#include "agreement/comparator.hpp"
#include "data/batches.hpp"
#include "quality/scorer.hpp"

namespace mlrace {

/// Each example's own part of a batch's output, without what only padding has caused. Throws Error
/// if the output does not have a row for each.
std::vector<Output> outputs_by_example(const Output& output, const Batch& batch,
                                       const Scorer& scorer);

/// Runs a model on the file of a batch, and gives the file of its outputs.
using Infer = std::function<Path(const Path&)>;

/// The examples of a batch, and each one's output over all its windows. `inputs` is a file to use.
std::pair<Batch, std::vector<Output>> answer_batch(const Batches& batches, std::size_t index,
                                                   Padding padding, const Scorer& scorer,
                                                   const Path& inputs, const Infer& infer);

/// Rewrites a file that has a row for each example with each of the `outputs` by itself. Throws
/// Error.
void part_outputs(const Path& file, const NamedOutputs& outputs);

/// Rewrites the outputs of a pass over `batches` as a list of all the examples' own values for
/// each, which is the same however the batches were padded. Throws Error.
void flatten_pass(const Path& file, const std::vector<Batch>& batches, const Head& head,
                  const Encoding& encoding);

/// Compares what `flatten_pass` has written.
const Comparator& pass_comparator(const Head& head);

}  // namespace mlrace
