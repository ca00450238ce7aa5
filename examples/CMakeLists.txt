cmake_minimum_required(VERSION 3.25)
project(mlrace_examples LANGUAGES CXX)

find_package(mlrace REQUIRED)

add_executable(predict predict.cpp)
target_link_libraries(predict PRIVATE mlrace::bundle)

add_executable(run_bundle run_bundle.cpp)
target_link_libraries(run_bundle PRIVATE mlrace::bundle)

add_executable(my_worker my_worker.cpp)
target_link_libraries(my_worker PRIVATE mlrace::worker)

add_executable(stream_text stream_text.cpp)
target_link_libraries(stream_text PRIVATE mlrace::bundle)
