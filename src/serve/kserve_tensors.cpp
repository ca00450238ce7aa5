#include "serve/kserve_tensors.hpp"

#include <cstring>
#include <map>

#include "formats/element_type.hpp"
#include "serve/limits.hpp"
#include "serve/request_body.hpp"

namespace mlrace::serve {
namespace {

constexpr std::size_t kMostAxes = 8;
constexpr Bytes kMostNumbers = limit::kMediaBody;

const ElementType& element_type_of(const std::string& datatype) {
  static const std::map<std::string, std::string_view> names{
      {"BOOL", "BOOL"}, {"UINT8", "U8"}, {"INT8", "I8"},   {"INT16", "I16"}, {"INT32", "I32"},
      {"INT64", "I64"}, {"FP16", "F16"}, {"BF16", "BF16"}, {"FP32", "F32"},  {"FP64", "F64"}};
  const ElementType* type =
      names.contains(datatype) ? find_element_type(names.at(datatype)) : nullptr;
  if (type == nullptr) throw Refusal(Code::invalid, "that datatype is not supported");
  return *type;
}

// Returns how many elements it holds.
std::size_t read_shape(const Json& extents, Bundle::Shape& shape) {
  if (!extents.is_array() || extents.empty() || extents.size() > kMostAxes)
    throw Refusal(Code::invalid, "a shape must list from 1 to {} extents", kMostAxes);
  std::size_t count = 1;
  for (const Json& extent : extents) {
    if (!extent.is_number_unsigned() || extent == 0)
      throw Refusal(Code::invalid, "an extent must be a whole number from 1");
    if (extent.get<std::size_t>() > kMostNumbers / count)
      throw Refusal(Code::too_large, "a tensor may hold {} values at most", kMostNumbers);
    count *= extent.get<std::size_t>();
    shape.push_back(extent.get<std::int64_t>());
  }
  require_count(static_cast<std::size_t>(shape.front()));
  return count;
}

// The data may be flat or nested. The parser has limited its depth.
void read_values(const Json& data, bool holds_bytes, InputTensor& tensor) {
  if (data.is_array()) {
    for (const Json& item : data) read_values(item, holds_bytes, tensor);
  } else if (holds_bytes) {
    tensor.strings.push_back(text_in(data, "data"));
  } else if (data.is_number() || data.is_boolean()) {
    tensor.numbers.push_back(data.get<float>());
  } else {
    throw Refusal(Code::invalid, "'data' must hold numbers");
  }
}

std::string_view take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) throw Refusal(Code::invalid, "the binary data ends too soon");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

// Each string follows its length, in four bytes.
void read_strings(std::string_view bytes, std::size_t count, InputTensor& tensor) {
  while (!bytes.empty() && tensor.strings.size() <= count) {
    std::uint32_t length = 0;
    std::memcpy(&length, take(bytes, sizeof length).data(), sizeof length);
    tensor.strings.emplace_back(take(bytes, length));
  }
}

void read_numbers(std::string_view bytes, const ElementType& type, InputTensor& tensor) {
  tensor.numbers.reserve(bytes.size() / type.size);
  while (!bytes.empty())
    tensor.numbers.push_back(static_cast<float>(type.decode(&take(bytes, type.size).front())));
}

InputTensor tensor_in(const Json& input, std::string_view& binary) {
  InputTensor tensor{text_in(field_of(input, "name"), "name")};
  const std::size_t count = read_shape(field_of(input, "shape"), tensor.shape);
  const std::string datatype = text_in(field_of(input, "datatype"), "datatype");
  const bool holds_bytes = datatype == "BYTES";
  if (holds_bytes) require_count(count);
  const ElementType* type = holds_bytes ? nullptr : &element_type_of(datatype);
  const Json* parameters = find_field(input, "parameters");
  const Json* size = parameters == nullptr ? nullptr : find_field(*parameters, "binary_data_size");
  tensor.is_binary = size != nullptr;
  if (size == nullptr) {
    read_values(field_of(input, "data"), holds_bytes, tensor);
  } else if (!size->is_number_unsigned()) {
    throw Refusal(Code::invalid, "'binary_data_size' must be a whole number");
  } else if (type == nullptr) {
    read_strings(take(binary, size->get<std::size_t>()), count, tensor);
  } else {
    read_numbers(take(binary, size->get<std::size_t>()), *type, tensor);
  }
  if (tensor.numbers.size() + tensor.strings.size() != count)
    throw Refusal(Code::invalid, "an input has not as many values as its shape holds");
  return tensor;
}

}  // namespace

std::vector<InputTensor> tensors_in(const Json& inputs, std::string_view binary) {
  constexpr std::size_t kMostInputs = 64;
  if (!inputs.is_array() || inputs.empty() || inputs.size() > kMostInputs)
    throw Refusal(Code::invalid, "'inputs' must list from 1 to {} tensors", kMostInputs);
  std::vector<InputTensor> tensors;
  for (const Json& input : inputs) tensors.push_back(tensor_in(input, binary));
  return tensors;
}

}  // namespace mlrace::serve
