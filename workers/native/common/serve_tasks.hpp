#pragma once

#include <string>
#include <vector>

#include "common/decoder.hpp"

namespace mlrace::worker {

/// The whole of a built-in worker. `load_graph` is null for a runtime that only generates.
inline int serve_tasks(std::unique_ptr<Runtime> (*load_graph)(const LoadRequest&),
                       std::unique_ptr<Decoder> (*load_decoder)(const LoadRequest&)) {
  const std::string generating = "generate";
  std::vector<std::string> tasks{generating};
  if (load_graph != nullptr) tasks = {"forward", generating, "predict"};
  const auto load = [&](const LoadRequest& request) {
    if (request.task != generating && load_graph != nullptr) return load_graph(request);
    return generating_with(load_decoder(request));
  };
  return serve(load, {.tasks = tasks, .replicas = false});
}

}  // namespace mlrace::worker
