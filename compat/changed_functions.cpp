// The functions of release 0.2.0 whose namesakes in src/ have since changed their parameters.

#include "formats/tensor_file.hpp"
#include "mlrace/worker.hpp"

namespace mlrace {

bool contains(std::span<const std::string> list, std::string_view item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

void write_tensors(const Path& path, std::span<const TensorView> tensors) {
  std::vector<TensorSpan> spans;
  for (const auto& [name, dtype, shape, data] : tensors)
    spans.push_back({name, dtype, shape, data});
  write_tensors(path, spans);
}

}  // namespace mlrace
