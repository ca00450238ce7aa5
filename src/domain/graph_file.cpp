#include "domain/graph_file.hpp"

#include "support/text.hpp"

namespace mlrace {

std::optional<std::string> graph_format(const Path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    if (!std::filesystem::exists(path / "saved_model.pb", ignored)) return std::nullopt;
    return "saved_model";
  }
  const StringMap formats{{".onnx", "onnx"},
                          {".xml", "openvino"},
                          {".pt", "torchscript"},
                          {".pt2", "pt2"},
                          {".gguf", "gguf"}};
  const auto found = formats.find(lowercase(path.extension().string()));
  if (found == formats.end()) return std::nullopt;
  return found->second;
}

}  // namespace mlrace
