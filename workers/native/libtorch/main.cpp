#include "libtorch/runtime.hpp"

int main() {
  return mlrace::worker::serve(mlrace::libtorch::load_graph,
                               {.tasks = {"forward", "predict"}, .replicas = false});
}
