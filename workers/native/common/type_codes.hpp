#pragma once

#include <span>

#include "mlrace/worker.hpp"

namespace mlrace::worker {

/// A runtime's number for one of the element types of safetensors.
struct TypeCode {
  int code;
  const char* dtype;
  std::size_t size;  ///< Of one element, in bytes.
};

/// The entry of `known` that has this `code`. Throws Unsupported.
inline const TypeCode& find_type(int code, std::span<const TypeCode> known) {
  for (const TypeCode& type : known) {
    if (type.code == code) return type;
  }
  throw Unsupported("the graph takes or gives a type that mlrace lacks");
}

}  // namespace mlrace::worker
