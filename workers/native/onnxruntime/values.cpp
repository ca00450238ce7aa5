#include "onnxruntime/values.hpp"

#include <climits>
#include <string_view>

namespace mlrace::ort {
namespace {

const NarrowType* find_narrow_type(int code) {
  const auto* found = std::ranges::find(kNarrowTypes, code, &NarrowType::code);
  return found == kNarrowTypes.end() ? nullptr : found;
}

std::size_t packed_size(std::size_t elements, const NarrowType& type) {
  return (elements * type.bits + CHAR_BIT - 1) / CHAR_BIT;
}

// From a byte for each value to several in a byte, the first in the lowest bits.
std::vector<char> packed(const std::vector<char>& values, const NarrowType& type) {
  std::vector<unsigned char> bytes(packed_size(values.size(), type));
  for (std::size_t index = 0; index < values.size(); ++index) {
    const unsigned value = static_cast<unsigned char>(values[index]) % (1U << type.bits);
    const std::size_t bit = index * type.bits;
    bytes[bit / CHAR_BIT] |= static_cast<unsigned char>(value << (bit % CHAR_BIT));
  }
  return {bytes.begin(), bytes.end()};
}

int code_of(const std::string& dtype) {
  for (const worker::TypeCode& type : kTypes) {
    if (dtype == type.dtype) return type.code;
  }
  throw worker::Unsupported("ONNX Runtime takes no input of the type " + dtype);
}

}  // namespace

Shape shape_of(const Api& api, const TensorTypeAndShapeInfo* info) {
  Shape shape(api.get<std::size_t>(kGetDimensionsCount, info));
  api.call(kGetDimensions, info, shape.data(), shape.size());
  return shape;
}

ValueMaker::ValueMaker(const Api& api)
    : api_(api),
      memory_(api.make(kCreateCpuMemoryInfo, kReleaseMemoryInfo, kArenaAllocator, kDefaultMemory)) {
}

Owned<Value> ValueMaker::tensor(worker::Input& input, int type) const {
  if (type == kUndefined) type = code_of(input.dtype);
  const NarrowType* narrow = find_narrow_type(type);
  const bool is_bytes = narrow != nullptr || type == kString;
  input.convert_to(is_bytes ? "U8" : worker::find_type(type, kTypes).dtype);
  if (type == kString) return strings(input);
  if (narrow != nullptr) input.data = packed(input.data, *narrow);
  input.data.reserve(1);  // Even an empty tensor needs an address.
  return api_.make(kCreateTensorWithDataAsOrtValue, kReleaseValue, memory_.get(), input.data.data(),
                   input.data.size(), input.shape.data(), input.shape.size(), type);
}

Owned<Value> ValueMaker::strings(const worker::Input& input) const {
  if (input.shape.empty() || input.shape.back() == 0) {
    throw worker::Unsupported("the input '" + input.name + "' holds no strings");
  }
  const auto width = static_cast<std::size_t>(input.shape.back());
  std::deque<std::string> texts;
  std::vector<const char*> starts;
  for (std::size_t first = 0; first < input.data.size(); first += width) {
    starts.push_back(texts.emplace_back(&input.data[first], width).c_str());
  }
  auto value = api_.make(kCreateTensorAsOrtValue, kReleaseValue,
                         api_.get<Allocator*>(kGetAllocatorWithDefaultOptions), input.shape.data(),
                         input.shape.size() - 1, kString);
  api_.call(kFillStringTensor, value.get(), starts.data(), starts.size());
  return value;
}

Owned<Value> ValueMaker::sequence(const Values& elements) const {
  std::vector<const Value*> given;
  for (const Owned<Value>& element : elements) given.push_back(element.get());
  return api_.make(kCreateValue, kReleaseValue, given.data(), given.size(), ValueKind::sequence);
}

std::vector<TensorView> ValueReader::read(const Owned<Value>& value, const std::string& name) {
  if (api_.get<int>(kHasValue, value.get()) == 0) return {};
  if (api_.get<ValueKind>(kGetValueType, value.get()) == ValueKind::tensor) {
    return {read_tensor(value.get(), name)};
  }
  auto* allocator = api_.get<Allocator*>(kGetAllocatorWithDefaultOptions);
  const auto count = static_cast<int>(api_.get<std::size_t>(kGetValueCount, value.get()));
  std::vector<TensorView> tensors;
  for (int index = 0; index < count; ++index) {
    const Owned<Value> part = api_.make(kGetValue, kReleaseValue, value.get(), index, allocator);
    parts_.push_back(part);
    std::ranges::move(read(part, name + "[" + std::to_string(index) + "]"),
                      std::back_inserter(tensors));
  }
  return tensors;
}

TensorView ValueReader::read_tensor(Value* value, const std::string& name) {
  const auto info = api_.make(kGetTensorTypeAndShape, kReleaseTensorTypeAndShapeInfo, value);
  const int code = api_.get<int>(kGetTensorElementType, info.get());
  const auto count = api_.get<std::size_t>(kGetTensorShapeElementCount, info.get());
  const Shape shape = shape_of(api_, info.get());
  if (code == kString) return read_strings(value, name, shape, count);

  const auto* data = static_cast<const std::byte*>(api_.get<void*>(kGetTensorMutableData, value));
  if (const NarrowType* narrow = find_narrow_type(code)) {
    const std::span bytes(data, packed_size(count, *narrow));
    return {name, "U8", {std::ssize(bytes)}, bytes};
  }
  const worker::TypeCode& type = worker::find_type(code, kTypes);
  return {name, type.dtype, shape, {data, count * type.size}};
}

TensorView ValueReader::read_strings(const Value* value, const std::string& name, Shape shape,
                                     std::size_t count) {
  std::string joined(api_.get<std::size_t>(kGetStringTensorDataLength, value), '\0');
  std::vector<std::size_t> starts(count + 1, joined.size());
  api_.call(kGetStringTensorContent, value, joined.data(), joined.size(), starts.data(), count);
  std::size_t width = 1;
  for (std::size_t row = 0; row < count; ++row) {
    width = std::max(width, starts[row + 1] - starts[row]);
  }
  std::string& rows = texts_.emplace_back(count * width, '\0');
  for (std::size_t row = 0; row < count; ++row) {
    joined.copy(&rows[row * width], starts[row + 1] - starts[row], starts[row]);
  }
  shape.push_back(static_cast<std::int64_t>(width));
  return {name, "U8", shape, std::as_bytes(std::span(rows))};
}

}  // namespace mlrace::ort
