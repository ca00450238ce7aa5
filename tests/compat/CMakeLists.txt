# Programs as they could be written for release 0.2.0. tests/cli/test_frozen_layer.py builds them
# against an installation.
cmake_minimum_required(VERSION 3.25)
project(mlrace_compat LANGUAGES CXX)

add_subdirectory(examples)  # That release's own, unchanged.

find_package(mlrace REQUIRED)
add_executable(every_name every_name.cpp)
target_link_libraries(every_name PRIVATE mlrace::bundle mlrace::worker)
