#include "formats/element_type.hpp"
#include "mlrace/worker.hpp"

namespace mlrace::worker {

void Input::convert_to(const std::string& type) {
  if (type == dtype) return;
  const ElementType* from = find_element_type(dtype);
  const ElementType* to = find_element_type(type);
  if (from == nullptr || to == nullptr) {
    throw Unsupported("mlrace cannot turn the input '" + name + "' from " + dtype + " to " + type);
  }
  data = convert_elements(data, *from, *to);
  dtype = type;
}

Input& input_named(std::vector<Input>& inputs, const std::string& name) {
  const auto input = std::ranges::find(inputs, name, &Input::name);
  if (input != inputs.end()) return *input;
  throw Unsupported("the graph needs an input '" + name + "' that is not given");
}

}  // namespace mlrace::worker
