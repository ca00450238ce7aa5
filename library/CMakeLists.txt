add_library(mlrace_bundle SHARED bundle.cpp)
target_include_directories(mlrace_bundle PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>" "$<INSTALL_INTERFACE:include>")
target_link_libraries(mlrace_bundle PRIVATE mlrace_runtimes)
target_link_options(mlrace_bundle PRIVATE LINKER:--exclude-libs,ALL)
mlrace_install_library(mlrace_bundle bundle)

# Never built here. It gives clang-tidy and editors the flags of the programs that use the package.
add_library(mlrace_users OBJECT EXCLUDE_FROM_ALL
  ../benchmarks/bundle_worker.cpp ../examples/my_worker.cpp ../examples/run_bundle.cpp)
target_link_libraries(mlrace_users PRIVATE mlrace_bundle mlrace_worker)
