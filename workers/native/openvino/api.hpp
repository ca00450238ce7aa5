#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "common/type_codes.hpp"
#include "support/shared_library.hpp"

// The part of OpenVINO's C interface that the worker calls.
//
// The header is in OpenVINO's wheel, which is not there when mlrace is built, and the worker and
// bundles must run without a compiler. So the functions are declared here, and
// tests/stacks/test_c_interfaces.py checks the declarations against that header.
namespace mlrace::openvino {

struct CompiledModel;
struct Core;
struct InferRequest;
struct Model;
struct Port;
struct Tensor;

/// ov_version_t.
struct Version {
  const char* build_number = nullptr;
  const char* description = nullptr;
};

/// ov_shape_t.
struct StaticShape {
  std::int64_t rank = 0;
  std::int64_t* dims = nullptr;
};

/// ov_dimension_t: the range in which an extent may lie.
struct Dimension {
  std::int64_t min = 0;
  std::int64_t max = 0;
};

/// ov_partial_shape_t.
struct PartialShape {
  Dimension rank;
  Dimension* dims = nullptr;
};

/// ov_profiling_info_t.
struct NodeCounter {
  int status = 0;
  std::int64_t mean_us = 0;
  std::int64_t mean_cpu_us = 0;
  const char* node_name = nullptr;
  const char* kernel = nullptr;
  const char* node_type = nullptr;
};

/// ov_profiling_info_list_t.
struct NodeCounters {
  NodeCounter* nodes = nullptr;
  std::size_t size = 0;
};

/// The ov_status_e of a success.
constexpr int kOk = 0;

/// Earlier releases number the element types otherwise.
constexpr const char* kOldestRelease = "2026";
/// The values of ov_element_type_e.
constexpr auto kTypes = std::to_array<worker::TypeCode>({{1, "BOOL", 1},
                                                         {2, "BF16", 2},
                                                         {3, "F16", 2},
                                                         {4, "F32", 4},
                                                         {5, "F64", 8},
                                                         {9, "I32", 4},
                                                         {10, "I64", 8},
                                                         {7, "I8", 1},
                                                         {8, "I16", 2},
                                                         {16, "U8", 1},
                                                         {17, "U16", 2},
                                                         {18, "U32", 4},
                                                         {19, "U64", 8}});

constexpr CFunction<const char*()> kLastError{"ov_get_last_err_msg"};
constexpr CFunction<void(const char*)> kFreeText{"ov_free"};
constexpr CFunction<int(Version*)> kGetVersion{"ov_get_openvino_version"};
constexpr CFunction<void(Version*)> kFreeVersion{"ov_version_free"};

constexpr CFunction<int(Core**)> kCreateCore{"ov_core_create"};
constexpr CFunction<void(Core*)> kFreeCore{"ov_core_free"};
constexpr CFunction<int(const Core*, const char*)> kAddExtension{"ov_core_add_extension"};
constexpr CFunction<int(const Core*, const char*, ...)> kSetProperty{"ov_core_set_property"};

constexpr CFunction<int(const Core*, const char*, const char*, Model**)> kReadModel{
    "ov_core_read_model"};
constexpr CFunction<void(Model*)> kFreeModel{"ov_model_free"};
constexpr CFunction<int(const Model*, std::size_t*)> kCountInputs{"ov_model_inputs_size"};
constexpr CFunction<int(const Model*, std::size_t*)> kCountOutputs{"ov_model_outputs_size"};
constexpr CFunction<int(const Model*, const char**, const PartialShape*, std::size_t)> kReshape{
    "ov_model_reshape"};

constexpr CFunction<int(const Model*, std::size_t, Port**)> kGetInput{
    "ov_model_const_input_by_index"};
constexpr CFunction<int(const Model*, std::size_t, Port**)> kGetOutput{
    "ov_model_const_output_by_index"};
constexpr CFunction<void(Port*)> kFreePort{"ov_output_const_port_free"};
constexpr CFunction<int(const Port*, char**)> kGetPortName{"ov_port_get_any_name"};
constexpr CFunction<int(const Port*, int*)> kGetPortType{"ov_port_get_element_type"};

constexpr CFunction<int(const Core*, const Model*, const char*, std::size_t, CompiledModel**, ...)>
    kCompileModel{"ov_core_compile_model"};
constexpr CFunction<void(CompiledModel*)> kFreeCompiledModel{"ov_compiled_model_free"};
constexpr CFunction<int(const CompiledModel*, const char*, char**)> kGetProperty{
    "ov_compiled_model_get_property"};

constexpr CFunction<int(const CompiledModel*, InferRequest**)> kCreateRequest{
    "ov_compiled_model_create_infer_request"};
constexpr CFunction<void(InferRequest*)> kFreeRequest{"ov_infer_request_free"};
constexpr CFunction<int(InferRequest*, std::size_t, const Tensor*)> kSetInputTensor{
    "ov_infer_request_set_input_tensor_by_index"};
constexpr CFunction<int(InferRequest*)> kInfer{"ov_infer_request_infer"};
constexpr CFunction<int(const InferRequest*, std::size_t, Tensor**)> kGetOutputTensor{
    "ov_infer_request_get_output_tensor_by_index"};
constexpr CFunction<int(const InferRequest*, NodeCounters*)> kGetCounters{
    "ov_infer_request_get_profiling_info"};
constexpr CFunction<void(NodeCounters*)> kFreeCounters{"ov_profiling_info_list_free"};

constexpr CFunction<int(int, StaticShape, void*, Tensor**)> kWrapTensor{
    "ov_tensor_create_from_host_ptr"};
constexpr CFunction<void(Tensor*)> kFreeTensor{"ov_tensor_free"};
constexpr CFunction<int(const Tensor*, int*)> kGetTensorType{"ov_tensor_get_element_type"};
constexpr CFunction<int(const Tensor*, void**)> kGetTensorData{"ov_tensor_data"};
constexpr CFunction<int(const Tensor*, std::size_t*)> kGetTensorBytes{"ov_tensor_get_byte_size"};
constexpr CFunction<int(const Tensor*, StaticShape*)> kGetTensorShape{"ov_tensor_get_shape"};
constexpr CFunction<int(StaticShape*)> kFreeShape{"ov_shape_free"};

/// Calls the functions of one library. A call that fails throws the runtime's own message.
class Api : public SharedLibrary {
 public:
  using SharedLibrary::SharedLibrary;

  void check(int status) const {
    if (status == kOk) return;
    const char* message = find(kLastError)();  // Null if it was the arguments that it refused.
    throw std::runtime_error(message != nullptr ? message
                                                : "OpenVINO's error " + std::to_string(status));
  }

  template <typename Signature, typename... Arguments>
  void call(CFunction<Signature> function, Arguments... arguments) const {
    check(find(function)(arguments...));
  }

  /// Calls a function whose last parameter is its result.
  template <typename Result, typename Signature, typename... Arguments>
  [[nodiscard]] Result get(CFunction<Signature> function, Arguments... arguments) const {
    Result result{};
    call(function, arguments..., &result);
    return result;
  }

  /// The same for a result that the function `free` must free.
  template <typename Object, typename Signature, typename... Arguments>
  [[nodiscard]] std::shared_ptr<Object> make(CFunction<Signature> function,
                                             CFunction<void(Object*)> free,
                                             Arguments... arguments) const {
    return {get<Object*>(function, arguments...), find(free)};
  }

  /// The same for a result that is text.
  template <typename Signature, typename... Arguments>
  [[nodiscard]] std::string text(CFunction<Signature> function, Arguments... arguments) const {
    const std::shared_ptr<const char> owned(get<char*>(function, arguments...), find(kFreeText));
    return owned.get();
  }
};

}  // namespace mlrace::openvino
