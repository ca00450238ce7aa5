#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/tensor_file.hpp"

namespace mlrace {

/// The largest relative L2 distance between an output in `reference` and its namesake in
/// `candidate`; infinite where either holds a NaN. Two lone outputs are compared whatever their
/// names. Positions that the attention mask in `inputs` marks as padding are left out, since
/// frameworks fill them differently.
///
/// With `only`, no other output counts. Throws Error if an output is missing, has another shape or
/// cannot be read.
double relative_error(const Path& reference, const Path& candidate,
                      const std::optional<Path>& inputs,
                      const std::optional<std::string>& only = {});

/// A tensor in an open file.
struct StoredTensor {
  TensorFile& file;
  const TensorInfo& info;
};

/// The same for two tensors with equally many values.
double relative_error(const StoredTensor& expected, const StoredTensor& actual,
                      const std::optional<Path>& inputs);

/// An output that is small enough to hold whole.
struct Output {
  Shape shape;
  std::vector<double> values;
};

/// Empty if the file has no such output. Throws Error.
std::optional<Output> read_output(const Path& path, const std::string& name);
/// The output `name`, or the file's only one. Throws Error.
Output read_main_output(const Path& path, const std::string& name);

}  // namespace mlrace
