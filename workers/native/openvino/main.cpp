#include "openvino/runtime.hpp"

int main() {
  return mlrace::worker::serve(mlrace::openvino::load,
                               {.tasks = {"forward", "predict"}, .replicas = false});
}
