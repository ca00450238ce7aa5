#include <cstring>
#include <string_view>

#include "mlrace/worker.hpp"

namespace mlrace::worker {
namespace {

template <typename To, typename From>
std::vector<char> converted(std::span<const From> values) {
  std::vector<char> data(values.size() * sizeof(To));
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto value = static_cast<To>(values[index]);
    std::memcpy(&data[index * sizeof(To)], &value, sizeof value);
  }
  return data;
}

template <typename From>
std::optional<std::vector<char>> converted(std::span<const From> values, std::string_view type) {
  if (type == "I64") return converted<std::int64_t>(values);
  if (type == "I32") return converted<std::int32_t>(values);
  if (type == "BOOL") return converted<bool>(values);
  if (type == "F32") return converted<float>(values);
  if (type == "F64") return converted<double>(values);
  return std::nullopt;
}

}  // namespace

void Input::convert_to(const std::string& type) {
  if (type == dtype) return;
  std::optional<std::vector<char>> result;
  if (dtype == "I64") result = converted(values<std::int64_t>(), type);
  if (dtype == "F32") result = converted(values<float>(), type);
  if (!result) throw Unsupported("mlrace cannot make the input '" + name + "' as " + type);
  data = std::move(*result);
  dtype = type;
}

Input& input_named(std::vector<Input>& inputs, const std::string& name) {
  const auto input = std::ranges::find(inputs, name, &Input::name);
  if (input != inputs.end()) return *input;
  throw Unsupported("the graph needs an input '" + name + "' that is not given");
}

}  // namespace mlrace::worker
