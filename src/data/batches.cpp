#include "data/batches.hpp"

#include <algorithm>
#include <bit>

#include "formats/element_type.hpp"
#include "support/random.hpp"

namespace mlrace {
namespace {

Shape largest_shape(const std::vector<Example>& examples, std::size_t input) {
  Shape largest = examples.front().inputs[input].tensor.shape;
  for (const Example& example : examples) {
    const Shape& shape = example.inputs[input].tensor.shape;
    for (std::size_t axis = 0; axis < largest.size(); ++axis)
      largest[axis] = std::max(largest[axis], shape.at(axis));
  }
  return largest;
}

// Where the `line`th run along the last axis of `small` starts in `large`, in elements.
std::int64_t start_of_line(std::int64_t line, const Shape& small, const Shape& large) {
  std::int64_t start = 0;
  std::int64_t stride = large.back();
  for (std::size_t axis = small.size() - 1; axis-- > 0;) {
    start += line % small[axis] * stride;
    line /= small[axis];
    stride *= large[axis];
  }
  return start;
}

// One input of all the rows, each padded to `shape`.
std::vector<char> stacked(const Dataset& dataset, const std::vector<Example>& examples,
                          std::size_t input, std::size_t rows, const Shape& shape) {
  const Encoding& encoding = dataset.encoding();
  const auto& [name, first] = examples.front().inputs[input];
  const ElementType& type = *find_element_type(first.dtype);
  const auto width = static_cast<std::int64_t>(type.size);
  std::size_t row_size = type.size;
  for (const std::int64_t extent : shape) row_size *= static_cast<std::size_t>(extent);

  std::vector<char> data(rows * row_size);
  if (const auto pad = encoding.pad_values.find(name); pad != encoding.pad_values.end()) {
    for (std::size_t at = 0; at < data.size(); at += type.size)
      type.encode(static_cast<double>(pad->second), &data[at]);
  }
  for (std::size_t row = 0; row < rows; ++row) {
    const TensorInfo& tensor = examples[row % examples.size()].inputs[input].tensor;
    const std::vector<char> own = dataset.bytes_of(tensor);
    const std::int64_t line_size = tensor.shape.back() * width;
    const std::int64_t indent = encoding.pads_left ? shape.back() - tensor.shape.back() : 0;
    for (std::int64_t line = 0; line * line_size < std::ssize(own); ++line) {
      const std::int64_t start = start_of_line(line, tensor.shape, shape) + indent;
      std::copy_n(own.data() + line * line_size, line_size, &data[row * row_size] + start * width);
    }
  }
  return data;
}

}  // namespace

std::size_t Batches::rows_in(std::size_t index) const {
  return std::min(layout_.rows, layout_.examples - index * layout_.rows);
}

std::int64_t bucket_for(std::int64_t longest, std::optional<std::int64_t> most_tokens) {
  constexpr std::uint64_t kSmallestBucket = 16;
  const auto bucket = static_cast<std::int64_t>(
      std::max(kSmallestBucket, std::bit_ceil(static_cast<std::uint64_t>(longest))));
  return std::min(bucket, std::max(longest, most_tokens.value_or(bucket)));
}

std::int64_t Batches::padded(std::int64_t longest, Padding padding) const {
  if (layout_.length) return std::max(*layout_.length, longest);
  return padding == Padding::longest ? longest : bucket_for(longest, layout_.most_tokens);
}

Batch Batches::write(std::size_t index, Padding padding, const Path& file) const {
  return write(dataset_.read(layout_.first + index * layout_.rows, rows_in(index)), padding, file);
}

Batch Batches::write(std::vector<Example> examples, Padding padding, const Path& file) const {
  Batch batch{std::move(examples)};
  const std::vector<Example::Input>& inputs = batch.examples.at(0).inputs;
  std::vector<std::vector<char>> values(inputs.size());
  std::vector<TensorSpan> tensors;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    Shape shape = largest_shape(batch.examples, input);
    shape.back() = padded(shape.back(), padding);
    if (input == 0) batch.length = shape.back();
    values[input] = stacked(dataset_, batch.examples, input, layout_.rows, shape);
    shape.insert(shape.begin(), static_cast<std::int64_t>(layout_.rows));
    tensors.push_back({inputs[input].name, inputs[input].tensor.dtype, shape,
                       std::as_bytes(std::span(values[input]))});
  }
  write_tensors(file, tensors);
  return batch;
}

std::vector<std::size_t> Batches::sample(std::size_t count, std::uint64_t seed) const {
  std::vector<std::pair<std::size_t, std::size_t>> by_size;  // Each with its index.
  for (std::size_t index = 0; index < size(); ++index) {
    std::size_t largest = 0;
    for (std::size_t row = 0; row < rows_in(index); ++row)
      largest = std::max(largest, dataset_.size_of(layout_.first + index * layout_.rows + row));
    by_size.emplace_back(largest, index);
  }
  Random random(seed);
  random.shuffle(by_size);
  std::ranges::stable_sort(by_size, {}, &std::pair<std::size_t, std::size_t>::first);

  // The middle of each share, since any other point would make the sample's mean vary more.
  const std::size_t shares = std::min(count, size());
  std::vector<std::size_t> chosen;
  chosen.reserve(shares);
  for (std::size_t share = 0; share < shares; ++share)
    chosen.push_back(by_size[(2 * share + 1) * size() / (2 * shares)].second);
  random.shuffle(chosen);
  return chosen;
}

}  // namespace mlrace
