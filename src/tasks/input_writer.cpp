#include "tasks/input_writer.hpp"

#include "domain/case.hpp"
#include "domain/input_recipe.hpp"
#include "formats/tensor_file.hpp"

namespace mlrace {

InputWriter::InputWriter(const InputRecipe& recipe, const Case& spec, TokenBatch text)
    : recipe_(recipe), spec_(spec), random_(recipe.seed), tokens_(std::move(text)) {
  const auto count = static_cast<std::size_t>(spec.seq ? spec.tokens() : 0);
  if (tokens_.ids.empty()) tokens_ = {draw_tokens(count), Tokens(count, 1)};
}

std::int64_t InputWriter::draw_below(std::int64_t bound) {
  return static_cast<std::int64_t>(random_.below(static_cast<std::size_t>(bound)));
}

Tokens InputWriter::draw_tokens(std::size_t count) {
  const bool has_ordinary_tokens = std::ssize(recipe_.special_tokens) < recipe_.vocab_size;
  Tokens tokens;
  while (tokens.size() < count) {
    const std::int64_t token = draw_below(recipe_.vocab_size);
    if (!has_ordinary_tokens || !contains(recipe_.special_tokens, token)) tokens.push_back(token);
  }
  return tokens;
}

void InputWriter::add(const std::string& name, const Shape& shape, Tokens values) {
  const Tokens& kept = integers_.emplace_back(std::move(values));
  tensors_.push_back({name, "I64", shape, std::as_bytes(std::span(kept))});
}

void InputWriter::add(const std::string& name, const Shape& shape, std::vector<float> values) {
  const std::vector<float>& kept = floats_.emplace_back(std::move(values));
  tensors_.push_back({name, "F32", shape, std::as_bytes(std::span(kept))});
}

void InputWriter::add(const std::string& name, const Shape& shape, const std::string& dtype,
                      std::vector<char> data) {
  const std::vector<char>& kept = others_.emplace_back(std::move(data));
  tensors_.push_back({name, dtype, shape, std::as_bytes(std::span(kept))});
}

void InputWriter::add_noise(const std::string& name, const Shape& shape, float bound) {
  std::vector<float> values(elements_of<std::size_t>(shape));
  for (float& value : values) value = random_.within(bound);
  add(name, shape, std::move(values));
}

void InputWriter::write(const Path& file) const { write_tensors(file, tensors_); }

}  // namespace mlrace
