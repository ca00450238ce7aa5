find_package(GTest REQUIRED)

# Apart from tests/cpp, because the bundle library hides its parts and may not link src/domain.
add_executable(mlrace-library-tests
  image_resize_test.cpp "${PROJECT_SOURCE_DIR}/library/image_resize.cpp")
target_compile_options(mlrace-library-tests PRIVATE -O0)
target_link_libraries(mlrace-library-tests PRIVATE
  mlrace_worker_input mlrace_formats GTest::gmock GTest::gtest_main)

include(GoogleTest)
gtest_discover_tests(mlrace-library-tests DISCOVERY_MODE PRE_TEST)
