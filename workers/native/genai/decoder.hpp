#pragma once

#include "common/decoder.hpp"

namespace mlrace::genai {

/// Loads the folder that onnxruntime-genai's model builder wrote, of which `artifact` is a file.
std::unique_ptr<worker::Decoder> load_decoder(const worker::LoadRequest& request);

}  // namespace mlrace::genai
