find_package(GTest REQUIRED)

# The simulations run in these, so they are optimised.
file(GLOB fixture_sources CONFIGURE_DEPENDS fixtures/*.cpp)
add_library(mlrace_test_fixtures STATIC ${fixture_sources})
target_include_directories(mlrace_test_fixtures PUBLIC .)
target_compile_definitions(mlrace_test_fixtures PUBLIC MLRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(mlrace_test_fixtures PUBLIC mlrace_app GTest::gmock)
mlrace_batch(mlrace_test_fixtures)

file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER test_sources EXCLUDE REGEX shortcuts_test)
add_executable(mlrace-tests ${test_sources})
# Optimising the tests themselves would only slow the build.
target_compile_options(mlrace-tests PRIVATE -O0)
target_link_libraries(mlrace-tests PRIVATE mlrace_test_fixtures mlrace_serve GTest::gtest_main)
set_target_properties(mlrace-tests PROPERTIES
  UNITY_BUILD ${MLRACE_UNITY} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(GoogleTest)
gtest_discover_tests(mlrace-tests DISCOVERY_MODE PRE_TEST)

# The workers have names in common with src/domain, so their tests are a program of their own.
add_executable(mlrace-worker-tests shortcuts_test.cpp)
target_link_libraries(mlrace-worker-tests PRIVATE mlrace_runtimes mlrace_worker GTest::gtest_main)
gtest_discover_tests(mlrace-worker-tests DISCOVERY_MODE PRE_TEST)
