cmake_minimum_required(VERSION 3.25)
project(mlrace VERSION 0.2.0 LANGUAGES C CXX)

option(MLRACE_TESTS "Build the tests" OFF)
option(MLRACE_UNITY "Compile files in batches, with a precompiled header" ON)
option(MLRACE_SANITIZE "Build with ASan and UBSan, and add the fuzzers; needs Clang" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/FastBuild.cmake)
include(cmake/Layout.cmake)
include(cmake/Bundling.cmake)

add_subdirectory(src)
add_subdirectory(workers/native)
add_subdirectory(library)
mlrace_install_dependencies()

if(MLRACE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/stand_in)
  add_subdirectory(tests/fuzz)
endif()
