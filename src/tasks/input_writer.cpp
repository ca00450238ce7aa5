#include "tasks/input_writer.hpp"

#include "domain/case.hpp"
#include "domain/input_recipe.hpp"
#include "formats/tensor_file.hpp"

namespace mlrace {
namespace {

TokenBatch padded_texts(const InputRecipe& recipe, std::size_t rows, std::size_t length) {
  TokenBatch batch{Tokens(rows * length, recipe.pad_token), Tokens(rows * length, 0)};
  for (std::size_t row = 0; row < rows; ++row) {
    const Tokens& text = recipe.texts[row % recipe.texts.size()];
    for (std::size_t column = 0; column < std::min(length, text.size()); ++column) {
      batch.ids[row * length + column] = text[column];
      batch.mask[row * length + column] = 1;
    }
  }
  return batch;
}

// Each row is full. It repeats one of the user's texts, or goes on where the last left the prose.
TokenBatch prompts(const InputRecipe& recipe, std::size_t rows, std::size_t length) {
  const PromptFrame frame = length > recipe.frame.size() ? recipe.frame : PromptFrame();
  const std::size_t room = length - frame.size();
  Tokens ids;
  for (std::size_t row = 0; row < rows; ++row) {
    const bool is_own = !recipe.texts.empty();
    const Tokens& text = is_own ? recipe.texts[row % recipe.texts.size()] : recipe.prose;
    const std::size_t first = is_own ? 0 : row * room;
    ids.insert(ids.end(), frame.before.begin(), frame.before.end());
    for (std::size_t at = first; at < first + room; ++at) ids.push_back(text[at % text.size()]);
    ids.insert(ids.end(), frame.after.begin(), frame.after.end());
  }
  return {std::move(ids), Tokens(rows * length, 1)};
}

}  // namespace

InputWriter::InputWriter(const InputRecipe& recipe, const Case& spec, bool is_prompt)
    : recipe_(recipe), spec_(spec), random_(recipe.seed) {
  const auto rows = static_cast<std::size_t>(spec.batch);
  const auto length = static_cast<std::size_t>(spec.seq.value_or(0));
  if (is_prompt && !(recipe.texts.empty() && recipe.prose.empty())) {
    tokens_ = prompts(recipe, rows, length);
  } else if (!recipe.texts.empty()) {
    tokens_ = padded_texts(recipe, rows, length);
  } else {
    tokens_ = {draw_tokens(rows * length), Tokens(rows * length, 1)};
  }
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
