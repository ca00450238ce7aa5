add_library(stand-in-driver MODULE driver.cpp)
set_target_properties(stand-in-driver PROPERTIES PREFIX "" OUTPUT_NAME libnvidia-ml SUFFIX .so.1)
file(CREATE_LINK libnvidia-ml.so.1 "${CMAKE_CURRENT_BINARY_DIR}/libcuda.so.1" SYMBOLIC)

add_library(stand-in-nfs SHARED nfs.cpp)
add_library(stand-in-onnxruntime MODULE onnxruntime.cpp)

add_executable(stand-in-generator generator.cpp)
target_link_libraries(stand-in-generator PRIVATE mlrace_worker)
set_target_properties(stand-in-generator PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
