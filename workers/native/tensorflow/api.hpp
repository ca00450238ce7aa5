#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "common/type_codes.hpp"
#include "support/shared_library.hpp"

// The part of TensorFlow's C interface that the worker calls. Each name is TensorFlow's without
// its "TF_".
//
// The header is in TensorFlow's wheel, which is not there when mlrace is built, and the worker must
// run without a compiler. So the functions are declared here, and
// tests/stacks/test_c_interfaces.py checks the declarations against that header.
namespace mlrace::tensorflow {

struct Graph;
struct Operation;
struct Session;
struct SessionOptions;
struct Status;
struct Tensor;

/// A serialised protobuf message.
struct Buffer {
  const void* data;
  std::size_t length;
  void (*deallocator)(void* data, std::size_t length);
};

/// One of an operation's outputs.
struct Output {
  Operation* operation;
  int index;
};

// Values of TF_Code.
constexpr int kOk = 0;
constexpr int kResourceExhausted = 8;

/// The values of TF_DataType.
constexpr auto kTypes = std::to_array<worker::TypeCode>({{1, "F32", 4},
                                                         {2, "F64", 8},
                                                         {3, "I32", 4},
                                                         {9, "I64", 8},
                                                         {10, "BOOL", 1},
                                                         {14, "BF16", 2},
                                                         {19, "F16", 2},
                                                         {4, "U8", 1},
                                                         {5, "I16", 2},
                                                         {6, "I8", 1},
                                                         {17, "U16", 2},
                                                         {22, "U32", 4},
                                                         {23, "U64", 8}});

constexpr CFunction<const char*()> kVersion{"TF_Version"};

constexpr CFunction<Status*()> kNewStatus{"TF_NewStatus"};
constexpr CFunction<void(Status*)> kDeleteStatus{"TF_DeleteStatus"};
constexpr CFunction<int(const Status*)> kGetCode{"TF_GetCode"};
constexpr CFunction<const char*(const Status*)> kMessage{"TF_Message"};

constexpr CFunction<Buffer*()> kNewBuffer{"TF_NewBuffer"};
constexpr CFunction<void(Buffer*)> kDeleteBuffer{"TF_DeleteBuffer"};

constexpr CFunction<Graph*()> kNewGraph{"TF_NewGraph"};
constexpr CFunction<void(Graph*)> kDeleteGraph{"TF_DeleteGraph"};
constexpr CFunction<Operation*(Graph*, const char*)> kGraphOperationByName{
    "TF_GraphOperationByName"};
constexpr CFunction<int(Output)> kOperationOutputType{"TF_OperationOutputType"};

constexpr CFunction<SessionOptions*()> kNewSessionOptions{"TF_NewSessionOptions"};
constexpr CFunction<void(SessionOptions*)> kDeleteSessionOptions{"TF_DeleteSessionOptions"};
constexpr CFunction<void(SessionOptions*, const void*, std::size_t, Status*)> kSetConfig{
    "TF_SetConfig"};
constexpr CFunction<Session*(const SessionOptions*, const Buffer*, const char*, const char* const*,
                             int, Graph*, Buffer*, Status*)>
    kLoadSessionFromSavedModel{"TF_LoadSessionFromSavedModel"};
constexpr CFunction<void(Session*, const Buffer*, const Output*, Tensor* const*, int, const Output*,
                         Tensor**, int, const Operation* const*, int, Buffer*, Status*)>
    kSessionRun{"TF_SessionRun"};

constexpr CFunction<Tensor*(int, const std::int64_t*, int, std::size_t)> kAllocateTensor{
    "TF_AllocateTensor"};
constexpr CFunction<void(Tensor*)> kDeleteTensor{"TF_DeleteTensor"};
constexpr CFunction<int(const Tensor*)> kTensorType{"TF_TensorType"};
constexpr CFunction<int(const Tensor*)> kNumDims{"TF_NumDims"};
constexpr CFunction<std::int64_t(const Tensor*, int)> kDim{"TF_Dim"};
constexpr CFunction<void*(const Tensor*)> kTensorData{"TF_TensorData"};
constexpr CFunction<std::size_t(const Tensor*)> kTensorByteSize{"TF_TensorByteSize"};

}  // namespace mlrace::tensorflow
