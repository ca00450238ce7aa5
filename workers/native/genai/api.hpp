#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>

#include "support/shared_library.hpp"

// The part of onnxruntime-genai's C interface that the worker calls. Its wheel has no header.

namespace mlrace::genai {

// Each is the runtime's opaque type with "Oga" before its name.
struct Config;
struct Generator;
struct GeneratorParams;
struct Model;
struct Result;  // Says why a call failed. It is null after a success.
struct Tensor;

template <typename... Parameters>
using Function = CFunction<Result*(Parameters...)>;

constexpr CFunction<void(bool)> kSetTelemetry{"OgaSetTelemetryEnabled"};
constexpr CFunction<const char*(const Result*)> kGetError{"OgaResultGetError"};
constexpr CFunction<void(Result*)> kFreeResult{"OgaDestroyResult"};

constexpr Function<const char*, Config**> kCreateConfig{"OgaCreateConfig"};
constexpr Function<Config*, const char*> kOverlayConfig{"OgaConfigOverlay"};
constexpr CFunction<void(Config*)> kFreeConfig{"OgaDestroyConfig"};
constexpr Function<const Config*, Model**> kCreateModel{"OgaCreateModelFromConfig"};
constexpr CFunction<void(Model*)> kFreeModel{"OgaDestroyModel"};

constexpr Function<const Model*, GeneratorParams**> kCreateParams{"OgaCreateGeneratorParams"};
constexpr Function<GeneratorParams*, const char*, double> kSetNumber{
    "OgaGeneratorParamsSetSearchNumber"};
constexpr CFunction<void(GeneratorParams*)> kFreeParams{"OgaDestroyGeneratorParams"};

constexpr Function<const Model*, const GeneratorParams*, Generator**> kCreateGenerator{
    "OgaCreateGenerator"};
constexpr Function<Generator*, const std::int32_t*, std::size_t> kAppendTokens{
    "OgaGenerator_AppendTokens"};
constexpr Function<Generator*> kGenerateNextToken{"OgaGenerator_GenerateNextToken"};
constexpr Function<Generator*, Tensor**> kGetLogits{"OgaGenerator_GetLogits"};
constexpr Function<const Generator*, const char*, Tensor**> kGetOutput{"OgaGenerator_GetOutput"};
constexpr CFunction<void(Generator*)> kFreeGenerator{"OgaDestroyGenerator"};

constexpr Function<Tensor*, std::int64_t*, std::size_t> kGetShape{"OgaTensorGetShape"};
constexpr Function<Tensor*, void**> kGetData{"OgaTensorGetData"};
constexpr CFunction<void(Tensor*)> kFreeTensor{"OgaDestroyTensor"};

/// Calls the functions of one library. A call that fails throws the runtime's own message.
class Api : public SharedLibrary {
 public:
  using SharedLibrary::SharedLibrary;

  template <typename Signature, typename... Arguments>
  void call(CFunction<Signature> function, Arguments... arguments) const {
    Result* failure = find(function)(arguments...);
    if (failure == nullptr) return;
    const std::shared_ptr<Result> owned(failure, find(kFreeResult));
    throw std::runtime_error(find(kGetError)(failure));
  }

  /// Calls a function whose last parameter is a result that the function `free` must free.
  template <typename Object, typename Signature, typename... Arguments>
  [[nodiscard]] std::shared_ptr<Object> make(CFunction<Signature> function,
                                             CFunction<void(Object*)> free,
                                             Arguments... arguments) const {
    Object* made = nullptr;
    call(function, arguments..., &made);
    return {made, find(free)};
  }
};

}  // namespace mlrace::genai
