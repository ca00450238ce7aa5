#pragma once

#include <cmath>
#include <span>

namespace mlrace::heads {

inline double sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }

/// The probability that a softmax over `logits` gives to `logit`, which is one of them.
inline double softmax(double logit, std::span<const double> logits) {
  double total = 0;
  for (const double other : logits) total += std::exp(other - logit);
  return 1 / total;
}

}  // namespace mlrace::heads
