#include "common/request.hpp"
#include "onnxruntime/runtime.hpp"

int main() {
  using namespace mlrace;
  const worker::Choices<decltype(&ort::load_forward)> tasks{{"forward", ort::load_forward},
                                                            {"generate", ort::load_generator},
                                                            {"predict", ort::load_forward}};
  std::vector<std::string> names;
  for (const auto& [name, loader] : tasks) names.emplace_back(name);
  const auto load = [&](const worker::LoadRequest& request) {
    return worker::parse_choice("task", request.task, tasks)(request);
  };
  return worker::serve(load, {.tasks = names, .replicas = false});
}
