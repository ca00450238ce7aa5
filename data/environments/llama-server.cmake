# Runs inside the build of llama-cpp-python, and has it make llama.cpp's programs in place of its
# library.
set(LLAMA_BUILD OFF CACHE BOOL "" FORCE)
set(BUILD_SHARED_LIBS OFF CACHE BOOL "" FORCE)
foreach(part COMMON TOOLS SERVER)
  set(LLAMA_BUILD_${part} ON CACHE BOOL "" FORCE)
endforeach()
# The first would download a web page, and the second serves only downloads.
foreach(feature USE_PREBUILT_UI OPENSSL)
  set(LLAMA_${feature} OFF CACHE BOOL "" FORCE)
endforeach()
add_subdirectory(vendor/llama.cpp EXCLUDE_FROM_ALL)

set(programs llama-server llama-bench llama-perplexity)
add_custom_target(programs ALL)
add_dependencies(programs ${programs})
install(TARGETS ${programs} RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}")
