#pragma once

#include <algorithm>

#include "formats/tensor_file.hpp"

namespace mlrace::worker {

/// Chooses the likeliest tokens of one generation, and keeps what agreement is judged on.
class Greedy {
 public:
  void begin(std::size_t rows, int new_tokens) {
    rows_ = rows;
    length_ = static_cast<std::size_t>(new_tokens);
    tokens_.assign(rows_ * length_, 0);
    first_logits_.clear();
  }

  /// Call it for the rows in order, position by position.
  std::int64_t choose(std::size_t row, int position, std::span<const float> logits) {
    if (position == 0) first_logits_.insert(first_logits_.end(), logits.begin(), logits.end());
    const std::int64_t token = likeliest(logits);
    tokens_[row * length_ + static_cast<std::size_t>(position)] = token;
    return token;
  }

  [[nodiscard]] std::vector<TensorView> outputs() const {
    if (rows_ == 0) return {};
    const auto rows = static_cast<std::int64_t>(rows_);
    return {
        {"tokens", "I64", {rows, std::ssize(tokens_) / rows}, std::as_bytes(std::span(tokens_))},
        {"logits",
         "F32",
         {rows, std::ssize(first_logits_) / rows},
         std::as_bytes(std::span(first_logits_))}};
  }

 private:
  // As max_element, whose every comparison waits for the last: 7% of a small model's token.
  static std::int64_t likeliest(std::span<const float> logits) {
    auto best = logits.begin();
    for (auto better = best; better != logits.end();) {
      best = better;
      better = std::find_if(best, logits.end(), [top = *best](float logit) { return logit > top; });
    }
    return best - logits.begin();
  }

  std::size_t rows_ = 0;
  std::size_t length_ = 0;
  std::vector<std::int64_t> tokens_;
  std::vector<float> first_logits_;
};

}  // namespace mlrace::worker
