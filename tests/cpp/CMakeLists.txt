find_package(GTest REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(mlrace-tests ${test_sources})
target_include_directories(mlrace-tests PRIVATE . ../../workers/native)
target_compile_definitions(mlrace-tests PRIVATE MLRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising the tests themselves would only slow the build. The simulations run in fixtures/.
file(GLOB test_cases *_test.cpp)
set_source_files_properties(${test_cases} PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(mlrace-tests PRIVATE mlrace_app GTest::gmock GTest::gtest_main)
set_target_properties(mlrace-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(GoogleTest)
gtest_discover_tests(mlrace-tests DISCOVERY_MODE PRE_TEST)
