// Runs a TorchScript archive or an AOTInductor package. LibTorch has no stable interface, so this
// is compiled on first use, against the very release that made the export.

#include <dlfcn.h>

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>
#include <c10/core/GradMode.h>
#include <c10/util/Logging.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/version.h>

#include "common/request.hpp"

namespace mlrace::libtorch {
namespace {

using Tensors = std::vector<at::Tensor>;

enum class Format { script, aoti };

// Adds the tensors in `value` to `found`, depth first.
void collect_tensors(const c10::IValue& value, Tensors& found) {
  if (value.isTensor()) {
    found.push_back(value.toTensor());
  } else if (value.isTuple()) {
    for (const auto& element : value.toTupleRef().elements()) collect_tensors(element, found);
  } else if (value.isList()) {
    for (const auto& element : value.toListRef()) collect_tensors(element, found);
  } else if (value.isGenericDict()) {
    for (const auto& entry : value.toGenericDict()) collect_tensors(entry.value(), found);
  }
}

at::ScalarType scalar_type(const std::string& dtype) {
  return worker::parse_choice<at::ScalarType>("input type", dtype,
                                              {{"F64", at::kDouble},
                                               {"F32", at::kFloat},
                                               {"F16", at::kHalf},
                                               {"BF16", at::kBFloat16},
                                               {"I64", at::kLong},
                                               {"I32", at::kInt},
                                               {"I16", at::kShort},
                                               {"I8", at::kChar},
                                               {"U8", at::kByte},
                                               {"BOOL", at::kBool}});
}

bool load_beside(const Path& runtime, const char* library) {
  return dlopen((runtime.parent_path() / library).c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr;
}

// The graph's precision is its own; only TF32 is the runtime's to choose.
void start_cuda(const Path& runtime, worker::Precision precision) {
  if (!load_beside(runtime, "libtorch_cuda.so") || !at::hasCUDA()) {
    throw worker::Unsupported("this LibTorch sees no GPU");
  }
  at::globalContext().setAllowTF32CuBLAS(precision == worker::Precision::tf32);
  at::globalContext().setAllowTF32CuDNN(precision == worker::Precision::tf32);
}

// Whether products really run in TF32. Its 10 bits of fraction cannot hold 1 + 2^-13.
bool probe_tf32(at::Device device) {
  constexpr std::int64_t kSize = 512;
  const auto options = at::TensorOptions(at::kFloat).device(device);
  const at::Tensor values = at::full({kSize, kSize}, 1 + 0x1p-13, options);
  return !values.matmul(at::eye(kSize, options)).equal(values);
}

class LibTorch final : public worker::Runtime {
 public:
  explicit LibTorch(const worker::LoadRequest& request)
      : device_(worker::parse_device(request) == worker::Device::cuda ? at::kCUDA : at::kCPU),
        precision_(worker::parse_precision(request)),
        precision_name_(request.precision) {
    at::set_num_threads(request.threads);
    c10::GradMode::set_enabled(false);
    if (device_.is_cuda()) start_cuda(request.runtime, precision_);
    const auto format = worker::parse_choice<Format>(
        "mode", request.mode, {{"script", Format::script}, {"aoti", Format::aoti}});
    if (format == Format::aoti) {
      load_beside(request.runtime, "libtorch.so");  // A package names it, but not its folder.
      auto package = std::make_shared<torch::inductor::AOTIModelPackageLoader>(request.artifact);
      run_ = [package](const Tensors& inputs) { return package->run(inputs); };
      return;
    }
    auto module = torch::jit::load(request.artifact.string(), device_);
    if (module.hasattr("training")) module.eval();
    run_ = [module](const Tensors& inputs) mutable {
      Tensors outputs;
      collect_tensors(module.forward({inputs.begin(), inputs.end()}), outputs);
      if (outputs.empty()) throw worker::Unsupported("the model returns no tensor");
      return outputs;
    };
  }

  [[nodiscard]] StringMap versions() const override { return {{"torch", TORCH_VERSION}}; }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    release();
    Shapes shapes;
    for (worker::Input& input : inputs) {
      const at::ScalarType type = scalar_type(input.dtype);
      inputs_.push_back(at::from_blob(input.data.data(), input.shape, type).clone().to(device_));
      shapes[input.name] = input.shape;
    }
    return shapes;
  }

  void drop_outputs() override { outputs_.clear(); }

  void step() override {
    outputs_ = run_(inputs_);
    if (device_.is_cuda()) at::detail::getCUDAHooks().deviceSynchronize(0);
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    on_host_.clear();
    std::vector<TensorView> views;
    for (const at::Tensor& output : outputs_) {
      const at::Tensor& copy = on_host_.emplace_back(output.to(at::kCPU, at::kFloat).contiguous());
      views.push_back({views.empty() ? "output" : "output " + std::to_string(views.size()),
                       "F32",
                       copy.sizes().vec(),
                       {static_cast<const std::byte*>(copy.const_data_ptr()), copy.nbytes()}});
    }
    return views;
  }

  [[nodiscard]] Settings effective() const override {
    Settings settings{{"device", outputs_.at(0).is_cuda() ? "cuda" : "cpu"},
                      {"threads", at::get_num_threads()},
                      {"precision", precision_name_}};
    if (!device_.is_cuda()) return settings;
    const bool is_tf32 = probe_tf32(device_);
    settings["tf32"] = at::globalContext().allowTF32CuBLAS();
    settings["tf32_probe"] = is_tf32;
    if (precision_ == worker::Precision::fp32 || precision_ == worker::Precision::tf32) {
      settings["precision"] = is_tf32 ? "tf32" : "fp32";
    }
    return settings;
  }

  void release() override {
    inputs_.clear();
    outputs_.clear();
    on_host_.clear();
  }

 private:
  at::Device device_;
  worker::Precision precision_;
  std::string precision_name_;
  std::function<Tensors(const Tensors&)> run_;
  Tensors inputs_;
  Tensors outputs_;
  mutable Tensors on_host_;
};

}  // namespace
}  // namespace mlrace::libtorch

int main() {
  // A stack trace would bury an error's message.
  c10::SetStackTraceFetcher([] { return std::string(); });
  const auto load = [](const mlrace::worker::LoadRequest& request) {
    return std::make_unique<mlrace::libtorch::LibTorch>(request);
  };
  return mlrace::worker::serve(load, {.tasks = {"forward", "predict"}, .replicas = false});
}
