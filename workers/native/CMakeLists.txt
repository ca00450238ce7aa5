add_library(mlrace_worker STATIC worker/worker.cpp)
target_include_directories(mlrace_worker PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(mlrace_worker PUBLIC mlrace_protocol)

add_executable(mlrace-onnxruntime onnxruntime/api.cpp onnxruntime/main.cpp)
target_link_libraries(mlrace-onnxruntime PRIVATE mlrace_worker ${CMAKE_DL_LIBS})
set_target_properties(mlrace-onnxruntime PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/mlrace")
