#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "domain/case.hpp"
#include "domain/input_recipe.hpp"
#include "formats/tensor_file.hpp"
#include "support/random.hpp"

namespace mlrace {

/// Token ids for a whole batch, row by row, and for each whether it is real (1) or padding (0).
struct TokenBatch {
  Tokens ids;
  Tokens mask;
};

/// Collects one case's input tensors. All that it draws comes from one seeded sequence, so the same
/// calls give every contender, and every run, the same values.
class InputWriter {
 public:
  /// Without a `text`, it draws the tokens.
  InputWriter(const InputRecipe& recipe, const Case& spec, TokenBatch text);

  [[nodiscard]] const InputRecipe& recipe() const { return recipe_; }
  [[nodiscard]] const Case& spec() const { return spec_; }
  /// The case's text.
  [[nodiscard]] const TokenBatch& tokens() const { return tokens_; }

  std::int64_t draw_below(std::int64_t bound);
  /// A number between -bound and bound.
  float draw_within(float bound) { return random_.within(bound); }
  /// Tokens of the vocabulary, but none of its special ones.
  Tokens draw_tokens(std::size_t count);

  void add(const std::string& name, const Shape& shape, Tokens values);
  void add(const std::string& name, const Shape& shape, std::vector<float> values);
  /// Adds a tensor of any type.
  void add(const std::string& name, const Shape& shape, const std::string& dtype,
           std::vector<char> data);
  /// Adds uniform noise between -bound and bound.
  void add_noise(const std::string& name, const Shape& shape, float bound);

  /// Writes a safetensors file. Throws Error.
  void write(const Path& file) const;

 private:
  const InputRecipe& recipe_;
  const Case& spec_;
  Random random_;
  TokenBatch tokens_;
  std::deque<Tokens> integers_;
  std::deque<std::vector<float>> floats_;
  std::deque<std::vector<char>> others_;
  std::vector<TensorSpan> tensors_;  // Of the values above.
};

/// How many values a tensor of this shape holds. As a double, the count cannot wrap around.
template <typename Count>
Count elements_of(const Shape& shape) {
  Count count = 1;
  for (const std::int64_t extent : shape) count *= static_cast<Count>(extent);
  return count;
}

}  // namespace mlrace
