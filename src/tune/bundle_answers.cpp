#include "tune/bundle_answers.hpp"

#include <set>

#include "formats/element_type.hpp"

namespace mlrace {
namespace {

Bundle::Array array_at(const TensorInfo& tensor, const Dataset& dataset) {
  const std::vector<double> values =
      decode_elements(dataset.bytes_of(tensor), *find_element_type(tensor.dtype));
  return {tensor.shape, {values.begin(), values.end()}};
}

}  // namespace

Bundle::Example raw_example(const Example& example, const Dataset& dataset) {
  const auto& [texts, file, array] = example.raw;
  if (texts.empty() && !file && !array) return encoded_example(example, dataset);
  Bundle::Example raw;
  raw.texts = texts;
  raw.prompt = example.prompt;
  if (array) raw.array = array_at(*array, dataset);
  if (file) {
    const std::vector<char> content = dataset.bytes_of(*file);
    const auto bytes = std::as_bytes(std::span(content));
    raw.file.assign(bytes.begin(), bytes.end());
  }
  return raw;
}

Bundle::Example encoded_example(const Example& example, const Dataset& dataset) {
  Bundle::Example encoded;
  for (const auto& [name, tensor] : example.inputs)
    encoded.inputs[name] = array_at(tensor, dataset);
  return encoded;
}

Output output_of(const Bundle::Answer& answer) {
  const auto& [shape, values] = answer.outputs;
  return {shape, {values.begin(), values.end()}};
}

bool has_same_words(const Bundle::Answer& answer, const Prediction& finished,
                    const Example& example) {
  if (answer.text) return std::get<Strings>(finished).front() == *answer.text;
  // Labelled words are cut as the user's file cuts them, which a plain text does not tell.
  if (!answer.entities || example.label) return true;
  std::multiset<std::pair<std::string, std::string>> expected;
  std::multiset<std::pair<std::string, std::string>> found;
  for (const auto& [type, first, last] : std::get<std::vector<Entity>>(finished))
    expected.emplace(type,
                     trim(join(std::span(example.words).subspan(first, last - first + 1), "")));
  for (const Bundle::Finding& entity : *answer.entities) found.emplace(entity.label, entity.text);
  return found == expected;
}

}  // namespace mlrace
