#include "libtorch/runtime.hpp"

#include "common/request.hpp"
#include "common/torch_binding.hpp"
#include "support/shared_library.hpp"

namespace mlrace::libtorch {
namespace {

constexpr CFunction<decltype(mlrace_torch_error)> kError{"mlrace_torch_error"};
constexpr CFunction<decltype(mlrace_torch_version)> kVersion{"mlrace_torch_version"};
constexpr CFunction<decltype(mlrace_torch_open)> kOpen{"mlrace_torch_open"};
constexpr CFunction<decltype(mlrace_torch_close)> kClose{"mlrace_torch_close"};
constexpr CFunction<decltype(mlrace_torch_place)> kPlace{"mlrace_torch_place"};
constexpr CFunction<decltype(mlrace_torch_run)> kRun{"mlrace_torch_run"};
constexpr CFunction<decltype(mlrace_torch_drop_outputs)> kDrop{"mlrace_torch_drop_outputs"};
constexpr CFunction<decltype(mlrace_torch_outputs)> kOutputs{"mlrace_torch_outputs"};
constexpr CFunction<decltype(mlrace_torch_settings)> kSettings{"mlrace_torch_settings"};

class BoundGraph final : public worker::Runtime {
 public:
  explicit BoundGraph(const worker::LoadRequest& request)
      : library_(request.runtime), precision_(request.precision) {
    const bool is_package =
        worker::parse_choice<bool>("mode", request.mode, {{"script", false}, {"aoti", true}});
    MlraceTorch* opened = nullptr;
    check(library_.find(kOpen)(request.artifact.c_str(), is_package, request.threads,
                               worker::parse_device(request) == worker::Device::cuda,
                               precision_ == "tf32", &opened));
    torch_ = {opened, library_.find(kClose)};
  }

  [[nodiscard]] StringMap versions() const override {
    return {{"torch", library_.find(kVersion)()}};
  }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    drop_outputs();
    Shapes shapes;
    std::vector<MlraceTorchTensor> tensors;
    for (const auto& [name, dtype, shape, data] : inputs) {
      tensors.push_back(
          {name.c_str(), dtype.c_str(), shape.data(), shape.size(), data.data(), data.size()});
      shapes[name] = shape;
    }
    check(library_.find(kPlace)(torch_.get(), tensors.data(), tensors.size()));
    return shapes;
  }

  void drop_outputs() override { library_.find(kDrop)(torch_.get()); }
  void step() override { check(run_(torch_.get())); }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    const MlraceTorchTensor* tensors = nullptr;
    std::size_t count = 0;
    check(library_.find(kOutputs)(torch_.get(), &tensors, &count));
    std::vector<TensorView> views;
    for (const MlraceTorchTensor& tensor : std::span(tensors, count)) {
      views.push_back({views.empty() ? "output" : "output " + std::to_string(views.size()),
                       tensor.dtype,
                       {tensor.shape, tensor.shape + tensor.rank},
                       {static_cast<const std::byte*>(tensor.data), tensor.bytes}});
    }
    return views;
  }

  [[nodiscard]] Settings effective() const override {
    MlraceTorchSettings found{};
    check(library_.find(kSettings)(torch_.get(), &found));
    Settings settings{{"device", found.on_gpu ? "cuda" : "cpu"},
                      {"threads", found.threads},
                      {"precision", precision_}};
    if (!found.on_gpu) return settings;
    settings["tf32"] = found.allows_tf32;
    settings["tf32_probe"] = found.multiplies_in_tf32;
    if (precision_ == "fp32" || precision_ == "tf32")
      settings["precision"] = found.multiplies_in_tf32 ? "tf32" : "fp32";
    return settings;
  }

  void release() override { prepare({}); }

 private:
  void check(MlraceTorchStatus status) const {
    if (status == kMlraceTorchUnsupported) throw worker::Unsupported(library_.find(kError)());
    if (status != kMlraceTorchOk) throw std::runtime_error(library_.find(kError)());
  }

  SharedLibrary library_;
  std::string precision_;
  decltype(mlrace_torch_run)* run_ = library_.find(kRun);
  std::unique_ptr<MlraceTorch, void (*)(MlraceTorch*)> torch_{nullptr, nullptr};
};

}  // namespace

std::unique_ptr<worker::Runtime> load_graph(const worker::LoadRequest& request) {
  return std::make_unique<BoundGraph>(request);
}

}  // namespace mlrace::libtorch
