#pragma once

#include "common/decoder.hpp"

namespace mlrace::llama {

/// Loads a GGUF file. The request's `runtime` is the library of common/llama_binding.hpp.
std::unique_ptr<worker::Decoder> load_decoder(const worker::LoadRequest& request);

}  // namespace mlrace::llama
