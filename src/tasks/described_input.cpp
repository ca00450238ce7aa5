#include "tasks/described_input.hpp"

#include <algorithm>

#include "formats/element_type.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

const ElementType& element_type(const std::string& dtype) {
  if (const ElementType* type = find_element_type(dtype)) return *type;
  throw Error("mlrace cannot make values of the type {}", dtype);
}

double next_value(InputWriter& writer, const DescribedInput& input, std::size_t index) {
  constexpr int kLetters = 26;
  const ValueRange& range = writer.recipe().range;
  switch (input.filling) {
    case Filling::tokens: {
      const std::int64_t token =
          range.least_token + writer.draw_below(range.tokens.value_or(input.vocabulary));
      return static_cast<double>(std::min(token, input.vocabulary - 1));
    }
    case Filling::letters:
      return static_cast<double>('a' + writer.draw_below(kLetters));
    case Filling::pattern:
      return input.pattern[index % input.pattern.size()];
    case Filling::setting:
      return range.setting;
    case Filling::length:
      return writer.spec().seq.value_or(1);
    case Filling::noise:
    case Filling::example:
      break;
  }
  return range.middle + writer.draw_within(range.spread);
}

std::vector<char> made_up(InputWriter& writer, const DescribedInput& input, const Shape& shape) {
  const ElementType& type = element_type(input.dtype);
  const auto count = elements_of<std::size_t>(shape);
  std::vector<char> data(count * type.size);
  for (std::size_t index = 0; index < count; ++index) {
    type.encode(next_value(writer, input, index), &data[index * type.size]);
  }
  return data;
}

// The user's tensor, cut or repeated along its batch axis to fill `shape`.
std::vector<char> from_example(const Path& examples, const DescribedInput& input,
                               const Shape& shape) {
  TensorFile file(examples);
  const TensorInfo& tensor = file.tensors().at(input.example);
  std::vector<char> given =
      convert_elements(file.bytes(tensor), element_type(tensor.dtype), element_type(input.dtype));
  if (tensor.shape == shape || given.empty()) return given;

  const auto axis = std::ranges::find(input.shape, kBatchAxis) - input.shape.begin();
  const auto blocks = elements_of<std::size_t>({shape.begin(), shape.begin() + axis});
  const auto given_rows = static_cast<std::size_t>(tensor.shape[static_cast<std::size_t>(axis)]);
  const auto rows = static_cast<std::size_t>(shape[static_cast<std::size_t>(axis)]);
  const std::size_t row_size = given.size() / blocks / given_rows;
  std::vector<char> data;
  data.reserve(blocks * rows * row_size);
  for (std::size_t block = 0; block < blocks; ++block) {
    for (std::size_t row = 0; row < rows; ++row) {
      const char* first = &given[(block * given_rows + row % given_rows) * row_size];
      data.insert(data.end(), first, first + row_size);
    }
  }
  return data;
}

}  // namespace

Shape shape_in_case(const DescribedInput& input, const Case& spec) {
  Shape shape = input.shape;
  std::ranges::replace(shape, kSeqAxis, std::int64_t{spec.seq.value_or(kDefaultSeq)});
  std::ranges::replace(shape, kBatchAxis, std::int64_t{spec.batch});
  return shape;
}

void add_described(InputWriter& writer, const DescribedInput& input) {
  const Shape shape = shape_in_case(input, writer.spec());
  const std::optional<Path>& examples = writer.recipe().examples;
  writer.add(input.name, shape, input.dtype,
             examples && input.filling == Filling::example ? from_example(*examples, input, shape)
                                                           : made_up(writer, input, shape));
}

}  // namespace mlrace
