file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(mlrace_bundle SHARED ${sources})
target_link_libraries(mlrace_bundle PRIVATE
  mlrace_worker_input mlrace_runtimes mlrace_formats mlrace_heads PkgConfig::media PkgConfig::re2)
mlrace_batch(mlrace_bundle)
mlrace_install_library(mlrace_bundle bundle)
# By member, as the class's name would also match every template that returns one of its types. A
# linker script cannot spell a tilde.
set(members Bundle ?Bundle operator batch caveat generate generates inputs measured_ms medium
  predict preprocess prompts run similarity tokenizer)
list(TRANSFORM members PREPEND Bundle::)
mlrace_export_symbols(mlrace_bundle ${members})

# Never built here. It gives clang-tidy and editors the flags of the programs that others build.
file(GLOB programs ../benchmarks/*.cpp ../examples/*.cpp ../tests/stacks/c_interfaces/*.cpp)
add_library(mlrace_users OBJECT EXCLUDE_FROM_ALL ${programs})
target_include_directories(mlrace_users PRIVATE
  "${PROJECT_BINARY_DIR}/include" ../workers/native ../src)
