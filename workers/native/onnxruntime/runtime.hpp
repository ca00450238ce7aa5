#pragma once

#include "common/decoder.hpp"

namespace mlrace::ort {

/// Loads a graph whose step is one run of it.
std::unique_ptr<worker::Runtime> load_forward(const worker::LoadRequest& request);
/// Loads a graph for generation: one that takes `past_key_values.*` and gives `present.*`.
std::unique_ptr<worker::Decoder> load_decoder(const worker::LoadRequest& request);

}  // namespace mlrace::ort
