#pragma once

// Checks our types and numbers against ONNX Runtime's header. The test adds the slots.

#include <onnxruntime_c_api.h>

#include "onnxruntime/api.hpp"
#include "same_abi.hpp"

using namespace mlrace::abi;
using namespace mlrace::ort;

#define SAME_SLOT(name)                                                      \
  static_assert(k##name.position * sizeof(void*) == offsetof(OrtApi, name)); \
  static_assert(kSame<decltype(k##name)::Signature*, decltype(OrtApi::name)>)

STANDS_FOR(Allocator, OrtAllocator);
STANDS_FOR(CUDAProviderOptionsV2, OrtCUDAProviderOptionsV2);
STANDS_FOR(Env, OrtEnv);
STANDS_FOR(EpAssignedNode, OrtEpAssignedNode);
STANDS_FOR(EpAssignedSubgraph, OrtEpAssignedSubgraph);
STANDS_FOR(IoBinding, OrtIoBinding);
STANDS_FOR(TensorRTProviderOptionsV2, OrtTensorRTProviderOptionsV2);
STANDS_FOR(MemoryInfo, OrtMemoryInfo);
STANDS_FOR(RunOptions, OrtRunOptions);
STANDS_FOR(Session, OrtSession);
STANDS_FOR(SessionOptions, OrtSessionOptions);
STANDS_FOR(Status, OrtStatus);
STANDS_FOR(TensorTypeAndShapeInfo, OrtTensorTypeAndShapeInfo);
STANDS_FOR(TypeInfo, OrtTypeInfo);
STANDS_FOR(Value, OrtValue);
STANDS_FOR(void, OrtApi);

SAME_MEMBER(ApiBase, get_table, OrtApiBase, GetApi);
SAME_MEMBER(ApiBase, get_version, OrtApiBase, GetVersionString);

static_assert(kNotImplemented == ORT_NOT_IMPLEMENTED);
static_assert(kLogErrorsOnly == ORT_LOGGING_LEVEL_ERROR);
static_assert(kArenaAllocator == OrtArenaAllocator);
static_assert(kDefaultMemory == OrtMemTypeDefault);
static_assert(static_cast<int>(Optimization::none) == ORT_DISABLE_ALL);
static_assert(static_cast<int>(Optimization::basic) == ORT_ENABLE_BASIC);
static_assert(static_cast<int>(Optimization::extended) == ORT_ENABLE_EXTENDED);
static_assert(static_cast<int>(Optimization::all) == ORT_ENABLE_ALL);
static_assert(kTypes.size() == 13);
static_assert(code_of(kTypes, "BOOL") == ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL);
static_assert(code_of(kTypes, "BF16") == ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16);
static_assert(code_of(kTypes, "F16") == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16);
static_assert(code_of(kTypes, "F32") == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT);
static_assert(code_of(kTypes, "F64") == ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE);
static_assert(code_of(kTypes, "I32") == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32);
static_assert(code_of(kTypes, "I64") == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64);
static_assert(code_of(kTypes, "I8") == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8);
static_assert(code_of(kTypes, "I16") == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16);
static_assert(code_of(kTypes, "U8") == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8);
static_assert(code_of(kTypes, "U16") == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16);
static_assert(code_of(kTypes, "U32") == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32);
static_assert(code_of(kTypes, "U64") == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64);
static_assert(kUndefined == ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED);
static_assert(kString == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING);
static_assert(kNarrowTypes[0].code == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E4M3FN);
static_assert(kNarrowTypes[4].code == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT4);
static_assert(static_cast<int>(ValueKind::tensor) == ONNX_TYPE_TENSOR);
static_assert(static_cast<int>(ValueKind::sequence) == ONNX_TYPE_SEQUENCE);
