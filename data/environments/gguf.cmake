# Runs inside the build of llama-cpp-python, and has it install llama.cpp's converter alone.
include("${CMAKE_CURRENT_LIST_DIR}/llama.cpp.cmake")
set(LLAMA_BUILD OFF CACHE BOOL "" FORCE)
