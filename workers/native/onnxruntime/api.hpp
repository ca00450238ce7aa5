#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "common/type_codes.hpp"

// The part of ONNX Runtime's C interface that the worker calls.
//
// The wheel ships the library without its header. The interface is one table of function pointers,
// OrtApi, that only ever grows at its end. So naming each slot by its position and type lets one
// build of the worker drive whichever release the user pins. tests/stacks/test_c_interfaces.py
// checks every slot against the real library.
namespace mlrace::ort {

// Each is the runtime's opaque type with "Ort" before its name.
struct Allocator;
struct CUDAProviderOptionsV2;
struct Env;
struct EpAssignedNode;
struct EpAssignedSubgraph;
struct IoBinding;
struct MemoryInfo;
struct RunOptions;
struct Session;
struct SessionOptions;
struct Status;  // Says why a call failed. It is null after a success.
struct TensorRTProviderOptionsV2;
struct TensorTypeAndShapeInfo;
struct TypeInfo;
struct Value;

constexpr int kNotImplemented = 9;  ///< An OrtErrorCode.
constexpr int kLogErrorsOnly = 3;   ///< An OrtLoggingLevel.
constexpr int kArenaAllocator = 1;  ///< An OrtAllocatorType.
constexpr int kDefaultMemory = 0;   ///< An OrtMemType.

/// The runtime's GraphOptimizationLevel.
enum class Optimization { none = 0, basic = 1, extended = 2, all = 99 };

/// The runtime's ONNXType.
enum class ValueKind { unknown = 0, tensor = 1, sequence = 2 };

// The rest are the values of ONNXTensorElementDataType.
constexpr int kUndefined = 0;
constexpr int kString = 8;
constexpr auto kTypes = std::to_array<worker::TypeCode>({{1, "F32", 4},
                                                         {6, "I32", 4},
                                                         {7, "I64", 8},
                                                         {9, "BOOL", 1},
                                                         {10, "F16", 2},
                                                         {11, "F64", 8},
                                                         {16, "BF16", 2},
                                                         {2, "U8", 1},
                                                         {3, "I8", 1},
                                                         {4, "U16", 2},
                                                         {5, "I16", 2},
                                                         {12, "U32", 4},
                                                         {13, "U64", 8}});

/// A float of 8 bits or fewer, or an integer of fewer than 8.
struct NarrowType {
  int code;
  std::size_t bits;
};
constexpr auto kNarrowTypes = std::to_array<NarrowType>(
    {{17, 8}, {18, 8}, {19, 8}, {20, 8}, {21, 4}, {22, 4}, {23, 4}, {24, 2}, {25, 2}, {26, 8}});

/// The position and the type of a function in the table.
template <typename Type>
struct Slot {
  using Signature = Type;
  std::size_t position;
};

/// A function that can fail.
template <typename... Parameters>
using Function = Slot<Status*(Parameters...)>;

/// The function that frees an Object.
template <typename Object>
using Releaser = Slot<void(Object*)>;

constexpr Slot<int(const Status*)> kGetErrorCode{1};
constexpr Slot<const char*(const Status*)> kGetErrorMessage{2};
constexpr Function<int, const char*, Env**> kCreateEnv{3};
constexpr Function<const Env*> kDisableTelemetryEvents{6};
constexpr Function<const Env*, const char*, const SessionOptions*, Session**> kCreateSession{7};
constexpr Function<Session*, const RunOptions*, const char* const*, const Value* const*,
                   std::size_t, const char* const*, std::size_t, Value**>
    kRun{9};
constexpr Function<SessionOptions**> kCreateSessionOptions{10};
constexpr Function<SessionOptions*, Optimization> kSetSessionGraphOptimizationLevel{23};
constexpr Function<SessionOptions*, int> kSetIntraOpNumThreads{24};
constexpr Function<const Session*, std::size_t*> kSessionGetInputCount{30};
constexpr Function<const Session*, std::size_t*> kSessionGetOutputCount{31};
constexpr Function<const Session*, std::size_t, TypeInfo**> kSessionGetInputTypeInfo{33};
constexpr Function<const Session*, std::size_t, Allocator*, char**> kSessionGetInputName{36};
constexpr Function<const Session*, std::size_t, Allocator*, char**> kSessionGetOutputName{37};
constexpr Function<RunOptions**> kCreateRunOptions{39};
constexpr Function<Allocator*, const std::int64_t*, std::size_t, int, Value**>
    kCreateTensorAsOrtValue{48};
constexpr Function<const MemoryInfo*, void*, std::size_t, const std::int64_t*, std::size_t, int,
                   Value**>
    kCreateTensorWithDataAsOrtValue{49};
constexpr Function<Value*, void**> kGetTensorMutableData{51};
constexpr Function<Value*, const char* const*, std::size_t> kFillStringTensor{52};
constexpr Function<const Value*, std::size_t*> kGetStringTensorDataLength{53};
constexpr Function<const Value*, void*, std::size_t, std::size_t*, std::size_t>
    kGetStringTensorContent{54};
constexpr Function<const TypeInfo*, const TensorTypeAndShapeInfo**> kCastTypeInfoToTensorInfo{55};
constexpr Function<const TensorTypeAndShapeInfo*, int*> kGetTensorElementType{60};
constexpr Function<const TensorTypeAndShapeInfo*, std::size_t*> kGetDimensionsCount{61};
constexpr Function<const TensorTypeAndShapeInfo*, std::int64_t*, std::size_t> kGetDimensions{62};
constexpr Function<const TensorTypeAndShapeInfo*, std::size_t*> kGetTensorShapeElementCount{64};
constexpr Function<const Value*, TensorTypeAndShapeInfo**> kGetTensorTypeAndShape{65};
constexpr Function<const Value*, ValueKind*> kGetValueType{67};
constexpr Function<const char*, int, int, int, MemoryInfo**> kCreateMemoryInfo{68};
constexpr Function<int, int, MemoryInfo**> kCreateCpuMemoryInfo{69};
constexpr Function<Allocator*, void*> kAllocatorFree{76};
constexpr Function<Allocator**> kGetAllocatorWithDefaultOptions{78};
constexpr Function<const Value*, int, Allocator*, Value**> kGetValue{80};
constexpr Function<const Value*, std::size_t*> kGetValueCount{81};
constexpr Function<const Value* const*, std::size_t, ValueKind, Value**> kCreateValue{82};
constexpr Releaser<Env> kReleaseEnv{92};
constexpr Releaser<Status> kReleaseStatus{93};
constexpr Releaser<MemoryInfo> kReleaseMemoryInfo{94};
constexpr Releaser<Session> kReleaseSession{95};
constexpr Releaser<Value> kReleaseValue{96};
constexpr Releaser<RunOptions> kReleaseRunOptions{97};
constexpr Releaser<TypeInfo> kReleaseTypeInfo{98};
constexpr Releaser<TensorTypeAndShapeInfo> kReleaseTensorTypeAndShapeInfo{99};
constexpr Releaser<SessionOptions> kReleaseSessionOptions{100};
constexpr Function<SessionOptions*, const char*, const char*> kAddSessionConfigEntry{130};
constexpr Function<Session*, const RunOptions*, const IoBinding*> kRunWithBinding{133};
constexpr Function<Session*, IoBinding**> kCreateIoBinding{134};
constexpr Releaser<IoBinding> kReleaseIoBinding{135};
constexpr Function<IoBinding*, const char*, const Value*> kBindInput{136};
constexpr Function<IoBinding*, const char*, const MemoryInfo*> kBindOutputToDevice{138};
constexpr Function<const IoBinding*, Allocator*, Value***, std::size_t*> kGetBoundOutputValues{140};
constexpr Function<const Value*, int*> kHasValue{192};

/// The function that sets some of a provider's options, by their keys.
template <typename Options>
using Updater = Function<Options*, const char* const*, const char* const*, std::size_t>;

// Only a GPU needs the rest, and the table of kTableVersionForGpu.
// NOLINTBEGIN(readability-identifier-naming): the names are the runtime's, for the tests to check.
constexpr Function<SessionOptions*, const TensorRTProviderOptionsV2*>
    kSessionOptionsAppendExecutionProvider_TensorRT_V2{170};
constexpr Function<TensorRTProviderOptionsV2**> kCreateTensorRTProviderOptions{171};
constexpr Updater<TensorRTProviderOptionsV2> kUpdateTensorRTProviderOptions{172};
constexpr Releaser<TensorRTProviderOptionsV2> kReleaseTensorRTProviderOptions{174};
constexpr Function<SessionOptions*, const CUDAProviderOptionsV2*>
    kSessionOptionsAppendExecutionProvider_CUDA_V2{204};
constexpr Function<CUDAProviderOptionsV2**> kCreateCUDAProviderOptions{205};
constexpr Updater<CUDAProviderOptionsV2> kUpdateCUDAProviderOptions{206};
constexpr Releaser<CUDAProviderOptionsV2> kReleaseCUDAProviderOptions{208};
constexpr Function<const Session*, const EpAssignedSubgraph* const**, std::size_t*>
    kSession_GetEpGraphAssignmentInfo{407};
constexpr Function<const EpAssignedSubgraph*, const char**> kEpAssignedSubgraph_GetEpName{408};
constexpr Function<const EpAssignedSubgraph*, const EpAssignedNode* const**, std::size_t*>
    kEpAssignedSubgraph_GetNodes{409};
constexpr Function<const EpAssignedNode*, const char**> kEpAssignedNode_GetOperatorType{412};
// NOLINTEND(readability-identifier-naming)
constexpr std::uint32_t kTableVersionForGpu = 24;

// Only a profile needs this.
constexpr Function<RunOptions*, const char*> kRunOptionsEnableProfiling{415};
constexpr std::uint32_t kTableVersionForProfiles = 25;

/// The oldest version of the table that has all the slots for the CPU.
constexpr std::uint32_t kTableVersion = 10;

/// What the library's one exported function, OrtGetApiBase, returns.
struct ApiBase {
  const void* (*get_table)(std::uint32_t version);
  const char* (*get_version)();
};

/// An object of the runtime's, which is freed with its last owner.
template <typename Object>
using Owned = std::shared_ptr<Object>;

/// Calls the functions of one library's table.
class Api {
 public:
  /// Loads the shared library, for the life of the process, with its telemetry off. Throws
  /// LoadError.
  explicit Api(const Path& library, std::uint32_t table_version = kTableVersion);

  [[nodiscard]] const std::string& version() const { return version_; }

  template <typename Signature>
  [[nodiscard]] Signature* find(Slot<Signature> slot) const {
    return reinterpret_cast<Signature*>(table_[slot.position]);
  }

  /// Throws WorkerError with the runtime's own message.
  template <typename Signature, typename... Arguments>
  void call(Slot<Signature> function, Arguments... arguments) const {
    check(find(function)(arguments...));
  }

  /// Calls a function whose last parameter is its result.
  template <typename Result, typename Signature, typename... Arguments>
  [[nodiscard]] Result get(Slot<Signature> function, Arguments... arguments) const {
    Result result{};
    call(function, arguments..., &result);
    return result;
  }

  /// The same for a result that must be freed.
  template <typename Object, typename Signature, typename... Arguments>
  [[nodiscard]] Owned<Object> make(Slot<Signature> function, Releaser<Object> releaser,
                                   Arguments... arguments) const {
    return {get<Object*>(function, arguments...), find(releaser)};
  }

 private:
  using AnyFunction = void (*)();

  void check(Status* status) const;

  const AnyFunction* table_ = nullptr;
  std::string version_;
};

}  // namespace mlrace::ort
