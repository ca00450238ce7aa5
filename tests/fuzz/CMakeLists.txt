# Only the sanitize preset builds these. Elsewhere they give clang-tidy its flags.
set(libraries mlrace_plan mlrace_protocol mlrace_store mlrace_report mlrace_exchange)

add_executable(mlrace-fuzz EXCLUDE_FROM_ALL parsers.cpp ../../src/serving/event_stream.cpp
  ../../src/serving/reply.cpp ../../workers/native/tensorflow/signature.cpp)
target_link_libraries(mlrace-fuzz PRIVATE mlrace_serve)
target_link_options(mlrace-fuzz PRIVATE -fsanitize=fuzzer)
target_compile_definitions(mlrace-fuzz PRIVATE MLRACE_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_include_directories(mlrace-fuzz PRIVATE ../../workers/native)

if(MLRACE_SANITIZE)
  find_package(GTest REQUIRED)
  set(tests core property stats store tensor_file)
  list(TRANSFORM tests REPLACE "(.+)" "../cpp/\\1_test.cpp")
  add_executable(mlrace-core-tests ${tests})
  target_include_directories(mlrace-core-tests PRIVATE ../cpp)
  target_link_libraries(mlrace-core-tests PRIVATE GTest::gmock GTest::gtest_main)
  mlrace_batch(mlrace-core-tests)
  set(sanitized_tests mlrace-core-tests)
endif()

foreach(target mlrace-fuzz ${sanitized_tests})
  target_link_libraries(${target} PRIVATE ${libraries})
  target_compile_definitions(${target} PRIVATE MLRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endforeach()
