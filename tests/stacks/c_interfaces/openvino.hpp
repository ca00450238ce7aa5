#pragma once

// Checks our records and numbers against OpenVINO's header. The test adds the functions.

#include <openvino/c/openvino.h>

#include "openvino/api.hpp"
#include "same_abi.hpp"

using namespace mlrace::abi;
using namespace mlrace::openvino;

STANDS_FOR(CompiledModel, ov_compiled_model_t);
STANDS_FOR(Core, ov_core_t);
STANDS_FOR(InferRequest, ov_infer_request_t);
STANDS_FOR(Model, ov_model_t);
STANDS_FOR(Port, ov_output_const_port_t);
STANDS_FOR(Tensor, ov_tensor_t);

SAME_RECORD(Version, ov_version_t);
SAME_MEMBER(Version, build_number, ov_version_t, buildNumber);
SAME_RECORD(StaticShape, ov_shape_t);
SAME_MEMBER(StaticShape, rank, ov_shape_t, rank);
SAME_MEMBER(StaticShape, dims, ov_shape_t, dims);
SAME_RECORD(Dimension, ov_dimension_t);
SAME_MEMBER(Dimension, min, ov_dimension_t, min);
SAME_MEMBER(Dimension, max, ov_dimension_t, max);
SAME_RECORD(PartialShape, ov_partial_shape_t);
SAME_MEMBER(PartialShape, rank, ov_partial_shape_t, rank);
SAME_MEMBER(PartialShape, dims, ov_partial_shape_t, dims);
SAME_RECORD(NodeCounter, ov_profiling_info_t);
SAME_MEMBER(NodeCounter, mean_us, ov_profiling_info_t, real_time);
SAME_MEMBER(NodeCounter, node_name, ov_profiling_info_t, node_name);
SAME_MEMBER(NodeCounter, kernel, ov_profiling_info_t, exec_type);
SAME_MEMBER(NodeCounter, node_type, ov_profiling_info_t, node_type);
SAME_RECORD(NodeCounters, ov_profiling_info_list_t);
SAME_MEMBER(NodeCounters, nodes, ov_profiling_info_list_t, profiling_infos);
SAME_MEMBER(NodeCounters, size, ov_profiling_info_list_t, size);

static_assert(kOk == OK);
static_assert(kTypes.size() == 13);
static_assert(code_of(kTypes, "BOOL") == OV_BOOLEAN);
static_assert(code_of(kTypes, "BF16") == BF16);
static_assert(code_of(kTypes, "F16") == F16);
static_assert(code_of(kTypes, "F32") == F32);
static_assert(code_of(kTypes, "F64") == F64);
static_assert(code_of(kTypes, "I32") == I32);
static_assert(code_of(kTypes, "I64") == I64);
static_assert(code_of(kTypes, "I8") == I8);
static_assert(code_of(kTypes, "I16") == I16);
static_assert(code_of(kTypes, "U8") == U8);
static_assert(code_of(kTypes, "U16") == U16);
static_assert(code_of(kTypes, "U32") == U32);
static_assert(code_of(kTypes, "U64") == U64);
