#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace mlrace {

/// One of the types of safetensors that mlrace can read and write.
struct ElementType {
  std::string_view name;  ///< "F32", "I64".
  std::size_t size;       ///< In bytes.
  bool is_whole;
  double (*decode)(const char* bytes);
  void (*encode)(double value, char* bytes);
};

/// Null if mlrace does not know the type.
const ElementType* find_element_type(std::string_view name);

std::vector<double> decode_elements(std::span<const char> data, const ElementType& type);

/// The values in `data`, as another type. Floats are rounded to the nearest, and whole numbers wrap
/// around.
std::vector<char> convert_elements(std::span<const char> data, const ElementType& from,
                                   const ElementType& to);

}  // namespace mlrace
