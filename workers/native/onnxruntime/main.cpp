#include "common/serve_tasks.hpp"
#include "onnxruntime/runtime.hpp"

int main() {
  return mlrace::worker::serve_tasks(mlrace::ort::load_forward, mlrace::ort::load_decoder);
}
