#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "support/files.hpp"

// The part of ONNX Runtime's C interface that the worker calls.
//
// The wheel ships the library without its header. The interface is one table of function pointers
// that only ever grows at its end, so naming each entry by position and type lets one build of the
// worker drive whichever release the user pins.
namespace mlrace::ort {

struct Allocator;
struct Environment;
struct MemoryInfo;
struct Outcome;
struct Session;
struct SessionOptions;
struct TensorShape;
struct TypeInfo;
struct Value;

constexpr int kLogErrorsOnly = 3;
constexpr int kArenaAllocator = 1;
constexpr int kDefaultMemory = 0;

/// An entry that can fail.
template <typename... Parameters>
struct Function {
  std::size_t position;
};

/// The entry that frees an Object.
template <typename Object>
struct Releaser {
  std::size_t position;
};

constexpr Function<int, const char*, Environment**> kCreateEnv{3};
constexpr Function<const Environment*> kDisableTelemetryEvents{6};
constexpr Function<const Environment*, const char*, const SessionOptions*, Session**>
    kCreateSession{7};
constexpr Function<Session*, const void*, const char* const*, const Value* const*, std::size_t,
                   const char* const*, std::size_t, Value**>
    kRun{9};
constexpr Function<SessionOptions**> kCreateSessionOptions{10};
constexpr Function<SessionOptions*, int> kSetSessionGraphOptimizationLevel{23};
constexpr Function<SessionOptions*, int> kSetIntraOpNumThreads{24};
constexpr Function<const Session*, std::size_t*> kSessionGetInputCount{30};
constexpr Function<const Session*, std::size_t*> kSessionGetOutputCount{31};
constexpr Function<const Session*, std::size_t, TypeInfo**> kSessionGetInputTypeInfo{33};
constexpr Function<const Session*, std::size_t, Allocator*, char**> kSessionGetInputName{36};
constexpr Function<const Session*, std::size_t, Allocator*, char**> kSessionGetOutputName{37};
constexpr Function<const MemoryInfo*, void*, std::size_t, const std::int64_t*, std::size_t, int,
                   Value**>
    kCreateTensorWithDataAsOrtValue{49};
constexpr Function<Value*, void**> kGetTensorMutableData{51};
constexpr Function<const TypeInfo*, const TensorShape**> kCastTypeInfoToTensorInfo{55};
constexpr Function<const TensorShape*, int*> kGetTensorElementType{60};
constexpr Function<const TensorShape*, std::size_t*> kGetDimensionsCount{61};
constexpr Function<const TensorShape*, std::int64_t*, std::size_t> kGetDimensions{62};
constexpr Function<const TensorShape*, std::size_t*> kGetTensorShapeElementCount{64};
constexpr Function<const Value*, TensorShape**> kGetTensorTypeAndShape{65};
constexpr Function<int, int, MemoryInfo**> kCreateCpuMemoryInfo{69};
constexpr Function<Allocator*, void*> kAllocatorFree{76};
constexpr Function<Allocator**> kGetAllocatorWithDefaultOptions{78};
constexpr Function<SessionOptions*, const char*, const char*> kAddSessionConfigEntry{130};

constexpr Releaser<Environment> kReleaseEnv{92};
constexpr Releaser<MemoryInfo> kReleaseMemoryInfo{94};
constexpr Releaser<Session> kReleaseSession{95};
constexpr Releaser<Value> kReleaseValue{96};
constexpr Releaser<TypeInfo> kReleaseTypeInfo{98};
constexpr Releaser<TensorShape> kReleaseTensorTypeAndShapeInfo{99};
constexpr Releaser<SessionOptions> kReleaseSessionOptions{100};

template <typename Object>
using Owned = std::shared_ptr<Object>;

class Api {
 public:
  /// Loads the shared library, for the life of the process. Throws Failure.
  explicit Api(const Path& library);

  [[nodiscard]] const std::string& version() const { return version_; }

  /// Throws Failure with the runtime's own message.
  template <typename... Parameters, typename... Arguments>
  void call(Function<Parameters...> function, Arguments... arguments) const {
    check(entry<Outcome*(Parameters...)>(function.position)(arguments...));
  }

  /// Calls a function whose last parameter is its result.
  template <typename Result, typename... Parameters, typename... Arguments>
  [[nodiscard]] Result get(Function<Parameters...> function, Arguments... arguments) const {
    Result result{};
    call(function, arguments..., &result);
    return result;
  }

  /// The same for a result that must be freed.
  template <typename Object, typename... Parameters, typename... Arguments>
  [[nodiscard]] Owned<Object> make(Function<Parameters...> function, Releaser<Object> releaser,
                                   Arguments... arguments) const {
    return own(get<Object*>(function, arguments...), releaser);
  }

  template <typename Object>
  [[nodiscard]] Owned<Object> own(Object* object, Releaser<Object> releaser) const {
    return {object, entry<void(Object*)>(releaser.position)};
  }

 private:
  using Entry = void (*)();

  template <typename Signature>
  [[nodiscard]] Signature* entry(std::size_t position) const {
    return reinterpret_cast<Signature*>(table_[position]);
  }

  void check(Outcome* outcome) const;

  const Entry* table_ = nullptr;
  std::string version_;
};

}  // namespace mlrace::ort
