#pragma once

#include "worker/worker.hpp"

namespace mlrace::ort {

/// Runs a graph once a step.
std::unique_ptr<worker::Runtime> load_forward(const worker::LoadRequest& request);
/// Decodes with a graph that takes `past_key_values.*` and gives `present.*`.
std::unique_ptr<worker::Runtime> load_generator(const worker::LoadRequest& request);

}  // namespace mlrace::ort
