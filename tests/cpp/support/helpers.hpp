#pragma once

#include <cstdlib>
#include <span>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/error.hpp"
#include "core/files.hpp"
#include "protocol/tensor_file.hpp"

namespace mlrace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "mlrace-test-XXXXXX";
    path_ = mkdtemp(name.data());
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] Path operator/(std::string_view name) const { return path_ / name; }

  [[nodiscard]] Path file(std::string_view name, std::string_view content) const {
    write_file(path_ / name, content);
    return path_ / name;
  }

  /// A new safetensors file with one F64 tensor.
  Path tensor(const std::vector<double>& values, const Shape& shape = {},
              const std::string& name = "output") {
    return tensors({{name, values, shape}});
  }

  struct Tensor {
    std::string name;
    std::vector<double> values;
    Shape shape;
  };

  Path tensors(const std::vector<Tensor>& contents) {
    std::vector<TensorView> views;
    views.reserve(contents.size());
    for (const auto& [name, values, shape] : contents) {
      views.push_back({name, "F64", shape.empty() ? Shape{std::ssize(values)} : shape,
                       std::as_bytes(std::span(values))});
    }
    Path path = path_ / std::to_string(++tensors_);
    write_tensors(path, views);
    return path;
  }

 private:
  Path path_;
  int tensors_ = 0;
};

/// The message of the Exception that `action` throws.
template <typename Exception = InputError>
std::string message_of(const auto& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace mlrace
