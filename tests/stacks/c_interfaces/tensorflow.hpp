#pragma once

// Checks our records and numbers against TensorFlow's header. The test adds the functions.

#include <tensorflow/c/c_api.h>

#include "same_abi.hpp"
#include "tensorflow/api.hpp"

using namespace mlrace::abi;
using namespace mlrace::tensorflow;

STANDS_FOR(Graph, TF_Graph);
STANDS_FOR(Operation, TF_Operation);
STANDS_FOR(Session, TF_Session);
STANDS_FOR(SessionOptions, TF_SessionOptions);
STANDS_FOR(Status, TF_Status);
STANDS_FOR(Tensor, TF_Tensor);

SAME_RECORD(Buffer, TF_Buffer);
SAME_MEMBER(Buffer, data, TF_Buffer, data);
SAME_MEMBER(Buffer, length, TF_Buffer, length);
SAME_RECORD(Output, TF_Output);
SAME_MEMBER(Output, operation, TF_Output, oper);
SAME_MEMBER(Output, index, TF_Output, index);

static_assert(kOk == TF_OK);
static_assert(kResourceExhausted == TF_RESOURCE_EXHAUSTED);
static_assert(kTypes.size() == 13);
static_assert(code_of(kTypes, "BOOL") == TF_BOOL);
static_assert(code_of(kTypes, "BF16") == TF_BFLOAT16);
static_assert(code_of(kTypes, "F16") == TF_HALF);
static_assert(code_of(kTypes, "F32") == TF_FLOAT);
static_assert(code_of(kTypes, "F64") == TF_DOUBLE);
static_assert(code_of(kTypes, "I32") == TF_INT32);
static_assert(code_of(kTypes, "I64") == TF_INT64);
static_assert(code_of(kTypes, "I8") == TF_INT8);
static_assert(code_of(kTypes, "I16") == TF_INT16);
static_assert(code_of(kTypes, "U8") == TF_UINT8);
static_assert(code_of(kTypes, "U16") == TF_UINT16);
static_assert(code_of(kTypes, "U32") == TF_UINT32);
static_assert(code_of(kTypes, "U64") == TF_UINT64);
