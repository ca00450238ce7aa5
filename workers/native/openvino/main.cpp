#include "common/serve_tasks.hpp"
#include "openvino/runtime.hpp"

int main() {
  return mlrace::worker::serve_tasks(mlrace::openvino::load, mlrace::openvino::load_decoder);
}
