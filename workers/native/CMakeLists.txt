# What a runtime needs, in a worker and in the bundle library alike.
add_library(mlrace_runtimes STATIC
  worker/input.cpp
  onnxruntime/api.cpp onnxruntime/forward.cpp onnxruntime/generator.cpp onnxruntime/graph.cpp
  openvino/runtime.cpp)
target_include_directories(mlrace_runtimes PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(mlrace_runtimes PUBLIC mlrace_domain mlrace_formats)
set_target_properties(mlrace_runtimes PROPERTIES POSITION_INDEPENDENT_CODE ON)

# Shared, so that a worker built later needs none of mlrace's own dependencies.
add_library(mlrace_worker SHARED worker/input.cpp worker/worker.cpp)
target_include_directories(mlrace_worker PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR};${PROJECT_SOURCE_DIR}/src>"
  "$<INSTALL_INTERFACE:include;include/mlrace>")
target_link_libraries(mlrace_worker PRIVATE mlrace_domain mlrace_formats)
mlrace_install_library(mlrace_worker worker)

function(mlrace_worker name)
  add_executable(mlrace-${name} ${ARGN})
  target_link_libraries(mlrace-${name} PRIVATE mlrace_runtimes mlrace_worker)
  set_target_properties(mlrace-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/mlrace")
  install(TARGETS mlrace-${name} RUNTIME_DEPENDENCY_SET needed DESTINATION libexec/mlrace)
endfunction()

# These load their runtime as they start. Those in on_demand are compiled when first needed.
mlrace_worker(onnxruntime onnxruntime/main.cpp)
mlrace_worker(openvino openvino/main.cpp)
mlrace_worker(tensorflow tensorflow/main.cpp tensorflow/signature.cpp)
