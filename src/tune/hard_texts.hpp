#pragma once

#include "workloads/predict/encoded_data.hpp"

namespace mlrace {

/// Texts on which tokenizers tend to part. One of them has more than `max_tokens`.
Strings hard_texts(int max_tokens);

/// Accents, emoji, CJK, odd spaces, and empty and over-long texts, as the model's own tokenizer
/// encodes them. With `in_pairs`, each is the second of two. Throws InputError.
EncodedData encode_hard_texts(const Checkpoint& checkpoint, bool in_pairs, const Case& spec,
                              const SetupContext& setup, PythonPool& pythons);

}  // namespace mlrace
