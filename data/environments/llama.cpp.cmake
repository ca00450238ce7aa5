# Runs inside the build of llama-cpp-python, whose wheel would lack the headers and the converter.
set(vendored "${CMAKE_SOURCE_DIR}/vendor/llama.cpp")
install(DIRECTORY "${vendored}/include" "${vendored}/ggml/include" "${vendored}/conversion"
                  "${vendored}/gguf-py/gguf"
        DESTINATION "${SKBUILD_PLATLIB_DIR}/llama_cpp/source")
install(FILES "${vendored}/convert_hf_to_gguf.py" "${vendored}/LICENSE"
        DESTINATION "${SKBUILD_PLATLIB_DIR}/llama_cpp/source")

# The rest takes minutes to compile, and mlrace has no use for it.
set(LLAVA_BUILD OFF)
set(LLAMA_BUILD_COMMON OFF)
