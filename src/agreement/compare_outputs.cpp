#include "agreement/compare_outputs.hpp"

#include <algorithm>
#include <cmath>

#include "formats/tensor_file.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr std::size_t kChunk = 1U << 14U;

// Which values of a [batch, seq, ...] output belong to real tokens.
class PaddedPositions {
 public:
  PaddedPositions(const std::optional<Path>& inputs, const TensorInfo& output) {
    if (!inputs) return;
    TensorFile file(*inputs);
    const auto found = file.tensors().find("attention_mask");
    if (found == file.tensors().end()) return;
    const TensorInfo& mask = found->second;
    if (output.shape.size() <= mask.shape.size() || mask.elements == 0 ||
        !std::equal(mask.shape.begin(), mask.shape.end(), output.shape.begin())) {
      return;
    }
    mask_ = file.values(mask, 0, mask.elements);
    values_a_token_ = output.elements / mask.elements;
  }

  [[nodiscard]] bool covers(std::size_t index) const {
    return !mask_.empty() && mask_[index / values_a_token_] == 0;
  }

 private:
  std::vector<double> mask_;
  std::size_t values_a_token_ = 1;
};

const TensorInfo& counterpart(const std::string& name, const TensorFile& reference,
                              const TensorFile& candidate) {
  const auto& offered = candidate.tensors();
  if (reference.tensors().size() == 1 && offered.size() == 1) return offered.begin()->second;
  const auto found = offered.find(name);
  if (found == offered.end()) throw Error("it has no output named '{}'", name);
  return found->second;
}

}  // namespace

double relative_error(const StoredTensor& expected, const StoredTensor& actual,
                      const std::optional<Path>& inputs) {
  const PaddedPositions padding(inputs, expected.info);
  double distance = 0;
  double norm = 0;
  for (std::size_t first = 0; first < expected.info.elements; first += kChunk) {
    const auto wanted = expected.file.values(expected.info, first, kChunk);
    const auto got = actual.file.values(actual.info, first, kChunk);
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      const bool same_infinity = std::isinf(wanted[index]) && wanted[index] == got[index];
      if (same_infinity || padding.covers(first + index)) continue;
      distance += (got[index] - wanted[index]) * (got[index] - wanted[index]);
      norm += wanted[index] * wanted[index];
    }
  }
  if (!std::isfinite(distance)) return HUGE_VAL;
  if (distance == 0) return 0;
  // Against a reference of zeros, any difference is the whole of the candidate.
  return norm == 0 ? 1 : std::sqrt(distance / norm);
}

double relative_error(const Path& reference, const Path& candidate,
                      const std::optional<Path>& inputs, const std::optional<std::string>& only) {
  TensorFile expected_file(reference);
  TensorFile actual_file(candidate);
  double worst = 0;
  for (const auto& [name, expected] : expected_file.tensors()) {
    if (only && name != *only) continue;
    const TensorInfo& actual = counterpart(name, expected_file, actual_file);
    if (actual.shape != expected.shape) {
      throw Error("its {} is {}, and the reference's is {}", name, format_shape(actual.shape),
                  format_shape(expected.shape));
    }
    worst =
        std::max(worst, relative_error({expected_file, expected}, {actual_file, actual}, inputs));
  }
  return worst;
}

std::optional<Output> read_output(const Path& path, const std::string& name) {
  constexpr std::size_t kMostValues = 1U << 26U;
  TensorFile file(path);
  const auto found = file.tensors().find(name);
  if (found == file.tensors().end()) return std::nullopt;
  const TensorInfo& tensor = found->second;
  if (tensor.elements > kMostValues) throw Error("its {} is {}", name, format_shape(tensor.shape));
  return Output{tensor.shape, file.values(tensor, 0, tensor.elements)};
}

Output read_main_output(const Path& path, const std::string& name) {
  const auto tensors = TensorFile(path).tensors();
  auto output = read_output(path, tensors.size() == 1 ? tensors.begin()->first : name);
  if (!output) throw Error("it has no output named '{}'", name);
  return std::move(*output);
}

}  // namespace mlrace
