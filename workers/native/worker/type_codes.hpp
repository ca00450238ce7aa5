#pragma once

#include <algorithm>
#include <span>

#include "worker/worker.hpp"

namespace mlrace::worker {

/// A runtime's number for a type of safetensors.
struct TypeCode {
  int code;
  const char* dtype;
  std::size_t size;
};

/// Throws Unsupported.
inline const TypeCode& type_with(int code, std::span<const TypeCode> known) {
  const auto found = std::ranges::find(known, code, &TypeCode::code);
  if (found == known.end()) throw Unsupported("the graph takes or gives a type that mlrace lacks");
  return *found;
}

}  // namespace mlrace::worker
