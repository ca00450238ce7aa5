#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/tensor_file.hpp"
#include "models/model_source.hpp"

namespace mlrace {

/// Stands in a declared shape for an axis of any extent.
constexpr std::int64_t kFreeAxis = -1;
/// The `dtype` of strings. They travel as bytes, along an axis of their own.
constexpr std::string_view kTextType = "TEXT";

/// An input as a graph declares it.
struct GraphInput {
  std::string name;
  std::optional<Shape> shape;
  Strings axes;       ///< The names of its axes, as far as they have any.
  std::string dtype;  ///< As safetensors spells it; empty if it is not told.
  /// Whether it must arrive as `dtype`. Otherwise its worker converts it.
  bool is_exact = false;
  bool is_sequence = false;          ///< Whether it is a list of such tensors.
  std::optional<std::int64_t> rows;  ///< Of the smallest table that it indexes.

  [[nodiscard]] std::string axis_name(std::size_t axis) const {
    return axis < axes.size() ? axes[axis] : "";
  }
  MLRACE_FIELDS(name, shape, axes, dtype, is_exact, is_sequence, rows)
};

/// The reply to `inspect` in docs/protocol.md.
struct GraphDescription {
  Precision precision;
  std::optional<std::vector<GraphInput>> inputs;  ///< Empty if the file does not tell them.
  bool generates = false;
  bool needs_compiling = false;
  bool has_state = false;
  std::optional<int> max_tokens;

  MLRACE_FIELDS(precision, inputs, generates, needs_compiling, has_state, max_tokens)
};

/// Has a runtime's Python package read a graph and its examples. The answers are cached. Its
/// members throw InputError and Failure.
struct GraphReader {
  const ModelJob& job;
  Path python;
  std::string package;

  [[nodiscard]] GraphDescription describe(const std::string& format) const;
  /// The tensors of --inputs as a safetensors file, if there are any.
  [[nodiscard]] std::optional<Path> examples() const;
};

}  // namespace mlrace
