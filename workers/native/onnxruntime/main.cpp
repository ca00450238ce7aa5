#include <cstdlib>

#include "onnxruntime/runtime.hpp"

int main() {
  using namespace mlrace;
  setenv("ORT_DISABLE_TELEMETRY", "1", 1);
  return worker::serve([](const worker::LoadRequest& request) {
    return request.task == "generate" ? ort::load_generator(request) : ort::load_forward(request);
  });
}
