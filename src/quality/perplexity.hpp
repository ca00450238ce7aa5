#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "domain/quality.hpp"

namespace mlrace {

/// How a language model and its reference did on one token of a text. All is in nats.
struct TokenScore {
  double loss = 0;
  double reference_loss = 0;
  double kl = 0;
  bool has_same_top = true;
};

/// Scores each of `targets` by its row of `logits`, and by that of `reference` unless that is
/// empty. Throws Error if the sizes do not fit, or a logit is not a number.
std::vector<TokenScore> score_tokens(std::span<const std::int64_t> targets,
                                     std::span<const float> logits,
                                     std::span<const float> reference);

/// The perplexity and its companions, over scores in the order of the text.
Quality perplexity_of(std::span<const TokenScore> scores, bool has_reference,
                      std::size_t candidates = 1);

}  // namespace mlrace
