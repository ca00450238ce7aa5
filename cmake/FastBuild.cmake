# Most of a build's time goes into instantiating and optimising the same templates for every file.
# So a target's files are compiled together. With MLRACE_QUICK, only code that loops over data is
# fully optimised.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC would otherwise spend a tenth of its time collecting garbage. This is in KiB.
  add_compile_options(--param=ggc-min-heapsize=1048576)
endif()

if(MLRACE_QUICK AND NOT MLRACE_SANITIZE)
  set(MLRACE_LIGHT_OPTIMISATION "$<$<CONFIG:Release>:-Og>")
endif()

if(MLRACE_UNITY)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(mlrace_precompiled OBJECT "${PROJECT_BINARY_DIR}/precompiled.cpp")
  target_include_directories(mlrace_precompiled PRIVATE src)
  target_link_libraries(mlrace_precompiled PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  target_compile_options(mlrace_precompiled PRIVATE -fPIC -pthread ${MLRACE_LIGHT_OPTIMISATION})
  target_precompile_headers(mlrace_precompiled PRIVATE src/precompiled.hpp)
endif()

# Compiles the target's files together. Their private names must therefore differ.
function(mlrace_batch target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MLRACE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# For code that mostly waits for workers. GCC needs the precompiled header's own flags to use it,
# and -fPIC is among them since the installed libraries take some of this code in.
function(mlrace_optimise_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE -fPIC -pthread ${MLRACE_LIGHT_OPTIMISATION})
    if(MLRACE_UNITY)
      target_precompile_headers(${target} REUSE_FROM mlrace_precompiled)
    endif()
  endforeach()
endfunction()
