// Runs a TorchScript archive or an AOTInductor package. LibTorch has no stable interface, so this
// is compiled on first use, against the very release that made the export.

#include <sstream>

#include <dlfcn.h>

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/version.h>

#include "common/request.hpp"
#include "common/torch_binding.hpp"

namespace mlrace::libtorch {
namespace {

using Tensors = std::vector<at::Tensor>;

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

bool load_from_libtorch(const char* library) {
  Dl_info found{};
  if (dladdr(reinterpret_cast<void*>(&at::set_num_threads), &found) == 0) return false;
  const Path path = Path(found.dli_fname).parent_path() / library;
  return dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr;
}

// A bundle may meet another PyTorch than that of its race. Releases before 2.9 cannot tell.
void require_same_release() {
  if (!load_from_libtorch("libtorch.so")) return;  // A package names it, but not its folder.
  auto* version =
      reinterpret_cast<std::uint64_t (*)()>(dlsym(RTLD_DEFAULT, "aoti_torch_abi_version"));
  if (version == nullptr) return;
  constexpr unsigned kMinorShift = 48;
  constexpr std::uint64_t kMinors = 256;
  const std::uint64_t release = version() >> kMinorShift;
  if (release == kMinors * TORCH_VERSION_MAJOR + TORCH_VERSION_MINOR) return;
  throw worker::Unsupported("it needs PyTorch " TORCH_VERSION ", and has found " +
                            std::to_string(release / kMinors) + "." +
                            std::to_string(release % kMinors));
}

// The graph's precision is its own; only TF32 is the runtime's to choose.
void start_cuda(bool in_tf32) {
  if (!load_from_libtorch("libtorch_cuda.so") || !at::hasCUDA())
    throw worker::Unsupported("this LibTorch sees no GPU");
  at::globalContext().setAllowTF32CuBLAS(in_tf32);
  at::globalContext().setAllowTF32CuDNN(in_tf32);
}

// Whether products really run in TF32. Its 10 bits of fraction cannot hold 1 + 2^-13.
bool probe_tf32(at::Device device) {
  constexpr std::int64_t kSize = 512;
  const auto options = at::TensorOptions(at::kFloat).device(device);
  const at::Tensor values = at::full({kSize, kSize}, 1 + 0x1p-13, options);
  return !values.matmul(at::eye(kSize, options)).equal(values);
}

std::string& latest_error() {
  thread_local std::string error;
  return error;
}

MlraceTorchStatus guarded(const std::function<void()>& action) try {
  action();
  return kMlraceTorchOk;
} catch (const worker::Unsupported& error) {
  latest_error() = error.what();
  return kMlraceTorchUnsupported;
} catch (const c10::Error& error) {
  latest_error() = error.what_without_backtrace();
  return kMlraceTorchFailed;
} catch (const std::exception& error) {
  latest_error() = error.what();
  return kMlraceTorchFailed;
}

}  // namespace
}  // namespace mlrace::libtorch

namespace libtorch = mlrace::libtorch;

struct MlraceTorch {
  at::Device device = at::kCPU;
  int threads = 1;
  std::function<libtorch::Tensors(const libtorch::Tensors&)> run;
  std::vector<std::string> input_names;  // Empty if the graph does not tell.
  libtorch::Tensors inputs;
  libtorch::Tensors outputs;
  libtorch::Tensors on_host;
  std::vector<MlraceTorchTensor> views;

  void load_package(const char* path) {
    auto package = std::make_shared<torch::inductor::AOTIModelPackageLoader>(path);
    std::istringstream names(package->get_metadata()["mlrace_inputs"]);
    for (std::string name; std::getline(names, name, ',');) input_names.push_back(name);
    run = [package](const libtorch::Tensors& given) { return package->run(given); };
  }

  void load_script(const char* path) {
    auto module = torch::jit::load(path, device);
    if (module.hasattr("training")) module.eval();
    run = [module](const libtorch::Tensors& given) mutable {
      libtorch::Tensors found;
      libtorch::collect_tensors(module.forward({given.begin(), given.end()}), found);
      if (found.empty()) throw mlrace::worker::Unsupported("the model returns no tensor");
      return found;
    };
  }

  void add_input(const MlraceTorchTensor& input) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is only copied.
    const at::Tensor view = at::from_blob(const_cast<void*>(input.data), {input.shape, input.rank},
                                          libtorch::scalar_type(input.dtype));
    inputs.push_back(view.to(device, view.scalar_type(), /*non_blocking=*/false, /*copy=*/true));
  }
};

const char* mlrace_torch_error() { return libtorch::latest_error().c_str(); }

const char* mlrace_torch_version() { return TORCH_VERSION; }

MlraceTorchStatus mlrace_torch_open(const char* path, bool is_package, int threads, bool on_gpu,
                                    bool in_tf32, MlraceTorch** opened) {
  return libtorch::guarded([&] {
    libtorch::require_same_release();
    at::set_num_threads(threads);
    if (on_gpu) libtorch::start_cuda(in_tf32);
    auto torch = std::make_unique<MlraceTorch>();
    torch->device = on_gpu ? at::kCUDA : at::kCPU;
    torch->threads = threads;
    if (is_package) {
      torch->load_package(path);
    } else {
      torch->load_script(path);
    }
    *opened = torch.release();
  });
}

void mlrace_torch_close(MlraceTorch* torch) { std::default_delete<MlraceTorch>()(torch); }

MlraceTorchStatus mlrace_torch_place(MlraceTorch* torch, const MlraceTorchTensor* inputs,
                                     std::size_t count) {
  return libtorch::guarded([&] {
    const std::span given(inputs, count);
    torch->inputs.clear();
    if (torch->input_names.empty()) {
      for (const MlraceTorchTensor& input : given) torch->add_input(input);
    }
    for (const std::string& name : torch->input_names) {
      const auto found = std::ranges::find(given, name, &MlraceTorchTensor::name);
      if (found != given.end()) torch->add_input(*found);
    }
  });
}

MlraceTorchStatus mlrace_torch_run(MlraceTorch* torch) {
  return libtorch::guarded([&] {
    // Both settings belong to the thread, and a bundle may be called from any.
    const c10::NoGradGuard without_autograd;
    if (at::get_num_threads() != torch->threads) at::set_num_threads(torch->threads);
    torch->outputs = torch->run(torch->inputs);
    if (torch->device.is_cuda()) at::detail::getCUDAHooks().deviceSynchronize(0);
  });
}

void mlrace_torch_drop_outputs(MlraceTorch* torch) {
  torch->outputs.clear();
  torch->on_host.clear();
}

MlraceTorchStatus mlrace_torch_outputs(MlraceTorch* torch, const MlraceTorchTensor** outputs,
                                       std::size_t* count) {
  return libtorch::guarded([&] {
    torch->on_host.clear();
    torch->views.clear();
    for (const at::Tensor& output : torch->outputs) {
      const at::Tensor& copy =
          torch->on_host.emplace_back(output.to(at::kCPU, at::kFloat).contiguous());
      torch->views.push_back({"", "F32", copy.sizes().data(), copy.sizes().size(),
                              copy.const_data_ptr(), copy.nbytes()});
    }
    *outputs = torch->views.data();
    *count = torch->views.size();
  });
}

MlraceTorchStatus mlrace_torch_settings(MlraceTorch* torch, MlraceTorchSettings* settings) {
  return libtorch::guarded([&] {
    const bool on_gpu = torch->outputs.at(0).is_cuda();
    *settings = {at::get_num_threads(), on_gpu, on_gpu && at::globalContext().allowTF32CuBLAS(),
                 on_gpu && libtorch::probe_tf32(torch->device)};
  });
}
