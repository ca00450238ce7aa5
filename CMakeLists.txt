cmake_minimum_required(VERSION 3.25)
project(mlrace VERSION 0.2.0 LANGUAGES C CXX)

option(MLRACE_TESTS "Build the tests" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
add_subdirectory(workers/native)

# The program finds its files relative to itself, in the layout of an installation.
set(share "${PROJECT_BINARY_DIR}/share/mlrace")
file(MAKE_DIRECTORY "${share}")
foreach(item IN ITEMS data/catalogue.toml data/environments data/presets data/suites
                      workers/python)
  cmake_path(GET item FILENAME name)
  file(RELATIVE_PATH target "${share}" "${PROJECT_SOURCE_DIR}/${item}")
  file(CREATE_LINK "${target}" "${share}/${name}" SYMBOLIC)
endforeach()

if(MLRACE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/stand_in)
endif()
