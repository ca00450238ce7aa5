#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "serve/exchange.hpp"
#include "support/json.hpp"

namespace mlrace::serve {

/// One input of a request in the open inference protocol. Its first axis is of the examples.
struct InputTensor {
  std::string name;
  Bundle::Shape shape;
  std::vector<float> numbers;
  Strings strings;  ///< In place of those, for the type BYTES.
  bool is_binary = false;
};

/// `binary` is what follows the JSON in the body. Throws Refusal.
std::vector<InputTensor> tensors_in(const Json& inputs, std::string_view binary);

}  // namespace mlrace::serve
