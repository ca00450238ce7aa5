# Nothing here may include or link src/domain, which has names in common with mlrace/worker.hpp.

# The part of mlrace/worker.hpp that the bundle library needs too.
add_library(mlrace_worker_input OBJECT worker/input.cpp)
target_include_directories(mlrace_worker_input PUBLIC . "${PROJECT_SOURCE_DIR}/library")
target_link_libraries(mlrace_worker_input PUBLIC mlrace_formats)

# The runtimes, for their workers and the bundle library alike.
add_library(mlrace_runtimes STATIC
  common/decoder.cpp common/shortcuts.cpp common/splitter.cpp genai/decoder.cpp libtorch/runtime.cpp
  llama/decoder.cpp llama/profiler.cpp
  onnxruntime/api.cpp onnxruntime/decoder.cpp onnxruntime/forward.cpp onnxruntime/graph.cpp
  onnxruntime/profiler.cpp onnxruntime/providers.cpp onnxruntime/values.cpp openvino/compiler.cpp
  openvino/decoder.cpp openvino/profiler.cpp openvino/runtime.cpp)
target_include_directories(mlrace_runtimes PUBLIC . "${PROJECT_SOURCE_DIR}/library")
target_link_libraries(mlrace_runtimes PUBLIC mlrace_formats Threads::Threads)
mlrace_batch(mlrace_runtimes)
set_target_properties(mlrace_worker_input mlrace_runtimes PROPERTIES POSITION_INDEPENDENT_CODE ON)

# Shared, so that a worker built later needs none of mlrace's own dependencies.
add_library(mlrace_worker SHARED worker/serve.cpp)
target_link_libraries(mlrace_worker PRIVATE mlrace_worker_input mlrace_formats)
# Nearly all of it is JSON. Between its two readings of the clock lies only a virtual call.
target_compile_options(mlrace_worker PRIVATE ${MLRACE_LIGHT_OPTIMISATION})
mlrace_batch(mlrace_worker)
mlrace_install_library(mlrace_worker worker)
mlrace_export_symbols(mlrace_worker worker::Input::convert_to worker::input_named worker::serve)

# A worker that loads its runtime as it starts. Those in on_demand are compiled on first use.
function(mlrace_native_worker name)
  add_executable(mlrace-${name} ${ARGN})
  target_link_libraries(mlrace-${name} PRIVATE mlrace_runtimes mlrace_worker)
  mlrace_batch(mlrace-${name})
  set_target_properties(mlrace-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/mlrace")
  install(TARGETS mlrace-${name} RUNTIME_DEPENDENCY_SET needed DESTINATION libexec/mlrace)
endfunction()

mlrace_native_worker(genai genai/main.cpp)
mlrace_native_worker(libtorch libtorch/main.cpp)
mlrace_native_worker(llama llama/main.cpp)
mlrace_native_worker(onnxruntime onnxruntime/main.cpp)
mlrace_native_worker(openvino openvino/main.cpp)
mlrace_native_worker(tensorflow tensorflow/main.cpp tensorflow/signature.cpp)
