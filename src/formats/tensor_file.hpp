#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "support/fields.hpp"
#include "support/files.hpp"

namespace mlrace {

using Shape = std::vector<std::int64_t>;
using Shapes = std::map<std::string, Shape>;

/// "4x128x768".
std::string format_shape(const Shape& shape);

/// Where a tensor lies in its file, and what it holds.
struct TensorInfo {
  std::string dtype;  ///< As safetensors spells it: "F32", "I64".
  Shape shape;
  std::size_t elements = 1;
  Bytes offset = 0;  ///< From the start of the file.
  Bytes size = 0;

  MLRACE_FIELDS(dtype, shape, elements, offset, size)
};

/// A safetensors file. Values are read in pieces, so its size never shows in mlrace's memory.
class TensorFile {
 public:
  /// Throws Error, naming the damage, unless the header is sound and all the data are there.
  explicit TensorFile(const Path& path);

  [[nodiscard]] const std::map<std::string, TensorInfo>& tensors() const { return tensors_; }

  /// Up to `count` of a tensor's values, from position `first` on.
  std::vector<double> values(const TensorInfo& tensor, std::size_t first, std::size_t count);
  std::vector<char> bytes(const TensorInfo& tensor);

 private:
  std::vector<char> read(Bytes offset, Bytes size);

  Path path_;
  std::ifstream file_;
  std::map<std::string, TensorInfo> tensors_;
};

/// The names of the file's tensors, in the order in which their data lie.
std::vector<std::string> names_in_order(const TensorFile& file);

/// A tensor to be written. It does not own its data.
struct TensorSpan {
  std::string name;
  std::string dtype;
  Shape shape;
  std::span<const std::byte> data;
};

/// Throws Error.
void write_tensors(const Path& path, std::span<const TensorSpan> tensors);

}  // namespace mlrace
