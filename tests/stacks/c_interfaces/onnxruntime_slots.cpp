// Calls each slot of onnxruntime/api.hpp in the real library, and looks for an effect that only the
// function of that name has.
//   onnxruntime_slots LIBRARY FOLDER_OF_GRAPHS

#include <atomic>
#include <cstring>
#include <iostream>

#include <malloc.h>

#include "onnxruntime/api.hpp"
#include "onnxruntime/providers.hpp"

// NOLINTNEXTLINE(bugprone-macro-parentheses): the commas of a braced list must pass.
#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__)

namespace {

// free() clears it when it is given this address.
std::atomic<const void*>& awaited_address() {
  static std::atomic<const void*> address;
  return address;
}

}  // namespace

// NOLINTBEGIN: these names are glibc's.
extern "C" void __libc_free(void* address);
extern "C" void free(void* address) noexcept {
  if (awaited_address() == address) awaited_address() = nullptr;
  __libc_free(address);
}
// NOLINTEND

namespace mlrace::ort {
namespace {

void check(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(std::string("it is not so that ") + claim);
}

bool frees(const void* address, const std::function<void()>& action) {
  awaited_address() = address;
  action();
  return awaited_address() == nullptr;
}

// Whether `release` frees the object that `create` makes, and all that the object holds.
template <typename Object>
bool frees_all(void (*release)(Object*),
               const std::function<std::type_identity_t<Object>*()>& create) {
  constexpr std::size_t kRounds = 200;
  std::size_t halfway = 0;  // By then the caches are full.
  for (std::size_t round = 0; round < 2 * kRounds; ++round) {
    if (round == kRounds) halfway = mallinfo2().uordblks;
    Object* object = create();
    if (!frees(object, [&] { release(object); })) return false;
  }
  constexpr std::size_t kSmallestBlock = 32;
  return mallinfo2().uordblks < halfway + kRounds * kSmallestBlock / 2;
}

// The error of a call, as "CODE: MESSAGE"; empty if it succeeded.
std::string error_of(const Api& api, Status* status) {
  if (status == nullptr) return "";
  const Owned<Status> owned(status, api.find(kReleaseStatus));
  return std::to_string(api.find(kGetErrorCode)(status)) + ": " +
         api.find(kGetErrorMessage)(status);
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

auto count_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

class Probe {
 public:
  Probe(const Path& library, Path graphs)
      : library_(library), api_(library), graphs_(std::move(graphs)) {
    // There is one Env at a time, so this comes before any is kept.
    Env* env = api_.get<Env*>(kCreateEnv, kLogErrorsOnly, "probe");
    CHECK(frees(env, [&] { api_.find(kReleaseEnv)(env); }));
    env_ = api_.make(kCreateEnv, kReleaseEnv, kLogErrorsOnly, "probe");
    // It has no effect that a caller can see, so only the header tells it from the slot before.
    api_.call(kDisableTelemetryEvents, env_.get());
  }

  void check_errors() const {
    const auto options = new_options();
    CHECK(has(error_of_opening("absent.onnx", options), "absent.onnx"));
    CHECK(error_of_opening("no_kernel.onnx", options)
              .starts_with(std::to_string(kNotImplemented) + ":"));
    CHECK(frees_all(api_.find(kReleaseStatus), [&] { return set_level(options, kNoSuchLevel); }));
  }

  void check_options() const {
    const auto options = new_options();
    using enum Optimization;
    for (const auto level : {none, basic, extended, all})
      CHECK(set_level(options, level) == nullptr);
    CHECK(has(error_of(api_, set_level(options, kNoSuchLevel)), "graph_optimization_level"));

    api_.call(kSetIntraOpNumThreads, options.get(), 4);
    const auto threads_before = count_threads();
    const Owned<Session> session(open_casts(options), api_.find(kReleaseSession));
    CHECK(count_threads() == threads_before + 3);

    api_.call(kAddSessionConfigEntry, options.get(), "session.load_model_format", "ORT");
    CHECK(has(error_of_opening("casts.onnx", options), "ORT model"));
    CHECK(frees_all(api_.find(kReleaseSessionOptions), [&] {
      auto* filled = api_.get<SessionOptions*>(kCreateSessionOptions);
      api_.call(kAddSessionConfigEntry, filled, "key", "value");
      return filled;
    }));
  }

  void check_session() const {
    const auto options = new_options();
    CHECK(frees_all(api_.find(kReleaseSession), [&] { return open_casts(options); }));
    const Owned<Session> session(open_casts(options), api_.find(kReleaseSession));
    CHECK(api_.get<std::size_t>(kSessionGetInputCount, session.get()) == 2);
    CHECK(api_.get<std::size_t>(kSessionGetOutputCount, session.get()) == kTypes.size());

    auto* allocator = api_.get<Allocator*>(kGetAllocatorWithDefaultOptions);
    for (const auto& [getter, expected] :
         {std::pair(kSessionGetInputName, "unused"), std::pair(kSessionGetOutputName, "I32")}) {
      char* name = api_.get<char*>(getter, session.get(), std::size_t{1}, allocator);
      CHECK(std::strcmp(name, expected) == 0);
      CHECK(frees(name, [&] { api_.call(kAllocatorFree, allocator, name); }));
    }

    const auto second_input = [&] {
      return api_.get<TypeInfo*>(kSessionGetInputTypeInfo, session.get(), std::size_t{1});
    };
    const Owned<TypeInfo> type(second_input(), api_.find(kReleaseTypeInfo));
    check_tensor(api_.get<const TensorTypeAndShapeInfo*>(kCastTypeInfoToTensorInfo, type.get()),
                 "I64", {5}, 5);
    CHECK(frees_all(api_.find(kReleaseTypeInfo), second_input));
  }

  void check_run() const {
    const auto new_memory = [&] {
      return api_.get<MemoryInfo*>(kCreateCpuMemoryInfo, kArenaAllocator, kDefaultMemory);
    };
    CHECK(frees_all(api_.find(kReleaseMemoryInfo), new_memory));
    const Owned<MemoryInfo> memory(new_memory(), api_.find(kReleaseMemoryInfo));
    const auto wrap = [&](auto& values, const Shape& shape, int type) {
      return api_.get<Value*>(kCreateTensorWithDataAsOrtValue, memory.get(), values.data(),
                              sizeof values, shape.data(), shape.size(), type);
    };
    std::array<float, 6> x{1, 2, 3, 4, 5, 6};
    std::array<std::int64_t, 5> unused{};
    const auto wrap_x = [&] { return wrap(x, {2, 3}, kTypes[0].code); };
    CHECK(frees_all(api_.find(kReleaseValue), wrap_x));
    const Owned<Value> first(wrap_x(), api_.find(kReleaseValue));
    const Owned<Value> second(wrap(unused, {5}, kTypes[2].code), api_.find(kReleaseValue));
    CHECK(api_.get<void*>(kGetTensorMutableData, first.get()) == x.data());

    const Owned<Session> session(open_casts(new_options()), api_.find(kReleaseSession));
    const std::array names{"x", "unused"};
    const std::array<const Value*, 2> inputs{first.get(), second.get()};
    for (const worker::TypeCode& type : kTypes) {  // An output is named after its type.
      const auto output = api_.make(kRun, kReleaseValue, session.get(), nullptr, names.data(),
                                    inputs.data(), inputs.size(), &type.dtype, std::size_t{1});
      const auto new_info = [&] {
        return api_.get<TensorTypeAndShapeInfo*>(kGetTensorTypeAndShape, output.get());
      };
      const auto release_info = api_.find(kReleaseTensorTypeAndShapeInfo);
      CHECK(frees_all(release_info, new_info));
      check_tensor(Owned<TensorTypeAndShapeInfo>(new_info(), release_info).get(), type.dtype,
                   {2, 3}, 6);
      if (std::strcmp(type.dtype, "F64") != 0) continue;
      CHECK(static_cast<double*>(api_.get<void*>(kGetTensorMutableData, output.get()))[5] == 6);
    }
  }

  void check_strings_and_sequences() const {
    auto* allocator = api_.get<Allocator*>(kGetAllocatorWithDefaultOptions);
    const std::int64_t length = 2;
    const auto words = api_.make(kCreateTensorAsOrtValue, kReleaseValue, allocator, &length,
                                 std::size_t{1}, kString);
    const std::array texts{"one", "three"};
    api_.call(kFillStringTensor, words.get(), texts.data(), texts.size());
    CHECK(api_.get<ValueKind>(kGetValueType, words.get()) == ValueKind::tensor);
    CHECK(api_.get<int>(kHasValue, words.get()) == 1);

    const std::array<const Value*, 3> elements{words.get(), words.get(), words.get()};
    const auto sequence = api_.make(kCreateValue, kReleaseValue, elements.data(), elements.size(),
                                    ValueKind::sequence);
    CHECK(api_.get<ValueKind>(kGetValueType, sequence.get()) == ValueKind::sequence);
    CHECK(api_.get<int>(kHasValue, sequence.get()) == 1);
    CHECK(api_.get<std::size_t>(kGetValueCount, sequence.get()) == 3);

    const auto last = api_.make(kGetValue, kReleaseValue, sequence.get(), 2, allocator);
    std::string joined(api_.get<std::size_t>(kGetStringTensorDataLength, last.get()), ' ');
    std::array<std::size_t, 2> starts{};
    api_.call(kGetStringTensorContent, last.get(), joined.data(), joined.size(), starts.data(),
              starts.size());
    CHECK(joined == "onethree" && starts[1] == 3);
  }

  void check_profiling() const {
    const Api newer(library_, kTableVersionForProfiles);
    const auto new_run = [&] { return newer.get<RunOptions*>(kCreateRunOptions); };
    CHECK(frees_all(newer.find(kReleaseRunOptions), new_run));
    const Owned<RunOptions> run(new_run(), newer.find(kReleaseRunOptions));
    const Path folder = graphs_ / "profiles";
    std::filesystem::create_directory(folder);
    newer.call(kRunOptionsEnableProfiling, run.get(), (folder / "run").c_str());

    auto* allocator = api_.get<Allocator*>(kGetAllocatorWithDefaultOptions);
    const auto tensor = [&](const Shape& shape, int type) {
      return api_.make(kCreateTensorAsOrtValue, kReleaseValue, allocator, shape.data(),
                       shape.size(), type);
    };
    const auto first = tensor({2, 3}, kTypes[0].code);
    const auto second = tensor({5}, kTypes[2].code);
    const Owned<Session> session(open_casts(new_options()), api_.find(kReleaseSession));
    const std::array names{"x", "unused"};
    const std::array<const Value*, 2> inputs{first.get(), second.get()};
    const auto output = api_.make(kRun, kReleaseValue, session.get(), run.get(), names.data(),
                                  inputs.data(), inputs.size(), &kTypes[5].dtype, std::size_t{1});
    CHECK(!std::filesystem::is_empty(folder));
  }

  void check_binding() const {
    const auto host =
        api_.make(kCreateMemoryInfo, kReleaseMemoryInfo, "Cpu", kArenaAllocator, 0, kDefaultMemory);
    auto* allocator = api_.get<Allocator*>(kGetAllocatorWithDefaultOptions);
    const Owned<Session> session(open_casts(new_options()), api_.find(kReleaseSession));
    const auto new_binding = [&] { return api_.get<IoBinding*>(kCreateIoBinding, session.get()); };
    CHECK(frees_all(api_.find(kReleaseIoBinding), new_binding));
    const Owned<IoBinding> binding(new_binding(), api_.find(kReleaseIoBinding));
    const auto bind = [&](const char* name, const Shape& shape, int type) {
      const auto value = api_.make(kCreateTensorAsOrtValue, kReleaseValue, allocator, shape.data(),
                                   shape.size(), type);
      api_.call(kBindInput, binding.get(), name, value.get());
      return api_.get<void*>(kGetTensorMutableData, value.get());
    };
    std::fill_n(static_cast<float*>(bind("x", {2, 3}, kTypes[0].code)), 6, 7);
    bind("unused", {5}, kTypes[2].code);
    api_.call(kBindOutputToDevice, binding.get(), "F64", host.get());
    api_.call(kRunWithBinding, session.get(), nullptr, binding.get());
    Value** made = nullptr;
    CHECK(api_.get<std::size_t>(kGetBoundOutputValues, binding.get(), allocator, &made) == 1);
    CHECK(static_cast<double*>(api_.get<void*>(kGetTensorMutableData, *made))[5] == 7);
  }

  // This build of the library has no GPU, so each of these functions refuses in its own words.
  void check_gpu_slots() const {
    const auto options = new_options();
    const auto refusal = [&](auto slot, auto... arguments) {
      return error_of(api_, api_.find(slot)(arguments...));
    };
    CUDAProviderOptionsV2* cuda = nullptr;
    CHECK(has(refusal(kCreateCUDAProviderOptions, &cuda), "CUDA"));
    CHECK(has(refusal(kUpdateCUDAProviderOptions, cuda, nullptr, nullptr, std::size_t{0}), "CUDA"));
    const std::array<std::uint64_t, 64> zeros{};  // This one refuses them as options of CUDA.
    const auto* blank = reinterpret_cast<const CUDAProviderOptionsV2*>(zeros.data());
    const std::string why =
        refusal(kSessionOptionsAppendExecutionProvider_CUDA_V2, options.get(), blank);
    CHECK(has(why, "pinned_memory"));
    api_.find(kReleaseCUDAProviderOptions)(cuda);
    TensorRTProviderOptionsV2* tensorrt = nullptr;
    CHECK(has(refusal(kCreateTensorRTProviderOptions, &tensorrt), "TensorRT"));
    CHECK(has(refusal(kUpdateTensorRTProviderOptions, tensorrt, nullptr, nullptr, std::size_t{0}),
              "TensorRT"));
    CHECK(has(refusal(kSessionOptionsAppendExecutionProvider_TensorRT_V2, options.get(), tensorrt),
              "TensorRT"));
    api_.find(kReleaseTensorRTProviderOptions)(tensorrt);
  }

  // Through kSession_GetEpGraphAssignmentInfo, kEpAssignedSubgraph_GetEpName,
  // kEpAssignedSubgraph_GetNodes and kEpAssignedNode_GetOperatorType.
  void check_fall_back() const {
    const auto options = new_options();
    record_placement(api_, options.get());
    const auto refusal = [&](const char* graph, Provider provider) -> std::string {
      const Path path = graphs_ / graph;
      const auto session =
          api_.make(kCreateSession, kReleaseSession, env_.get(), path.c_str(), options.get());
      try {
        require_placed_on(provider, api_, session.get());
        return "";
      } catch (const worker::Unsupported& error) {
        return error.what();
      }
    };
    CHECK(refusal("product.onnx", Provider::cuda) ==
          "its MatMul would fall back to CPUExecutionProvider");
    CHECK(refusal("product.onnx", Provider::cpu).empty());
    CHECK(refusal("casts.onnx", Provider::cuda).empty());
  }

 private:
  static constexpr Optimization kNoSuchLevel{42};

  [[nodiscard]] Owned<SessionOptions> new_options() const {
    auto options = api_.make(kCreateSessionOptions, kReleaseSessionOptions);
    api_.call(kSetIntraOpNumThreads, options.get(), 1);
    return options;
  }

  [[nodiscard]] Status* set_level(const Owned<SessionOptions>& options, Optimization level) const {
    return api_.find(kSetSessionGraphOptimizationLevel)(options.get(), level);
  }

  [[nodiscard]] Session* open_casts(const Owned<SessionOptions>& options) const {
    const Path path = graphs_ / "casts.onnx";
    return api_.get<Session*>(kCreateSession, env_.get(), path.c_str(), options.get());
  }

  [[nodiscard]] std::string error_of_opening(const char* graph,
                                             const Owned<SessionOptions>& options) const {
    const Path path = graphs_ / graph;
    Session* session = nullptr;
    return error_of(api_,
                    api_.find(kCreateSession)(env_.get(), path.c_str(), options.get(), &session));
  }

  void check_tensor(const TensorTypeAndShapeInfo* info, const std::string& dtype,
                    const Shape& shape, std::size_t elements) const {
    CHECK(worker::find_type(api_.get<int>(kGetTensorElementType, info), kTypes).dtype == dtype);
    CHECK(api_.get<std::size_t>(kGetDimensionsCount, info) == shape.size());
    CHECK(api_.get<std::size_t>(kGetTensorShapeElementCount, info) == elements);
    Shape extents(shape.size());
    api_.call(kGetDimensions, info, extents.data(), extents.size());
    CHECK(extents == shape);
  }

  Path library_;
  Api api_;
  Path graphs_;
  Owned<Env> env_;
};

}  // namespace
}  // namespace mlrace::ort

int main(int /*count*/, char** arguments) try {
  unsetenv("ORT_DISABLE_TELEMETRY");
  const mlrace::ort::Probe probe(arguments[1], arguments[2]);
  mlrace::ort::check(std::getenv("ORT_DISABLE_TELEMETRY") != nullptr, "telemetry is off");
  probe.check_errors();
  probe.check_options();
  probe.check_session();
  probe.check_run();
  probe.check_profiling();
  probe.check_binding();
  probe.check_gpu_slots();
  probe.check_fall_back();
  probe.check_strings_and_sequences();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
