#pragma once

#include "mlrace/bundle.hpp"
#include "quality/scorer.hpp"

// Between a bundle's examples and answers, and those that a race works with.
namespace mlrace {

/// As the user's file had it.
Bundle::Example raw_example(const Example& example, const Dataset& dataset);
/// As the model's own processor has encoded it.
Bundle::Example encoded_example(const Example& example, const Dataset& dataset);

Output output_of(const Bundle::Answer& answer);

/// Whether the bundle has put into words what mlrace read, as `finished`, from the same outputs
/// with the model's own tokenizer. It is true for an answer without words.
bool has_same_words(const Bundle::Answer& answer, const Prediction& finished,
                    const Example& example);

}  // namespace mlrace
