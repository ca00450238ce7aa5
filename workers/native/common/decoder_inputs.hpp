#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "common/decoder.hpp"

namespace mlrace::worker {

/// One call of an exported decoder, whose inputs have the names that Optimum gives them.
struct DecoderCall {
  Decoder::Tokens tokens;
  std::int64_t rows = 1;
  std::int64_t past = 0;  ///< The tokens of a row that the cache holds.
  std::int64_t kept = 1;

  [[nodiscard]] std::int64_t length() const { return std::ssize(tokens) / rows; }

  /// The input of this name, as I64; empty if it is none of the usual ones.
  [[nodiscard]] std::optional<Input> input(const std::string& name) const {
    if (name == "input_ids") return of(name, {rows, length()}, tokens);
    if (name == "beam_idx") return of(name, {rows}, counting(0, rows));
    if (name == "logits_to_keep") return of(name, {kept}, counting(length() - kept, kept));
    if (name == "attention_mask") {  // A prompt has no padding.
      const std::int64_t total = past + length();
      return of(name, {rows, total}, Numbers(static_cast<std::size_t>(rows * total), 1));
    }
    if (name != "position_ids") return std::nullopt;
    Numbers positions;
    for (std::int64_t index = 0; index < std::ssize(tokens); ++index)
      positions.push_back(past + index % length());
    return of(name, {rows, length()}, positions);
  }

 private:
  using Numbers = std::vector<std::int64_t>;

  static Numbers counting(std::int64_t first, std::int64_t count) {
    Numbers numbers(static_cast<std::size_t>(count));
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
  }

  static Input of(const std::string& name, Shape shape, Decoder::Tokens values) {
    const auto* bytes = reinterpret_cast<const char*>(values.data());
    return {name, "I64", std::move(shape), {bytes, bytes + values.size_bytes()}};
  }
};

}  // namespace mlrace::worker
