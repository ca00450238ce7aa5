#include "graphs.hpp"

#include <array>

#include "genai/decoder.hpp"
#include "llama/decoder.hpp"
#include "onnxruntime/runtime.hpp"
#include "openvino/runtime.hpp"
#include "support/error.hpp"

namespace mlrace::bundle {
namespace {

// What a stack can load from a bundle. Either may be null.
struct Loaders {
  std::string_view stack;
  std::unique_ptr<worker::Runtime> (*graph)(const worker::LoadRequest&, const std::vector<Shapes>&);
  std::unique_ptr<worker::Decoder> (*decoder)(const worker::LoadRequest&);
};

constexpr auto kRuntimes = std::to_array<Loaders>({
    {"llama.cpp", nullptr, llama::load_decoder},
    {"onnxruntime",
     [](const auto& request, const auto& /*shapes*/) { return ort::load_forward(request); },
     ort::load_decoder},
    {"onnxruntime-genai", nullptr, genai::load_decoder},
    {"openvino",
     [](const auto& request, const auto& shapes) {
       return openvino::load_compiled(request, shapes);
     },
     openvino::load_decoder},
});

template <typename Loader>
Loader find_loader(Loader Loaders::* kind, const Manifest& manifest, const Path& folder) {
  for (const Loaders& loaders : kRuntimes) {
    if (loaders.stack == manifest.stack && manifest.device == "cpu" && loaders.*kind != nullptr)
      return loaders.*kind;
  }
  throw Error("{} needs {} on the {}, which this release cannot load", folder.string(),
              manifest.stack, manifest.device);
}

worker::LoadRequest request_for(const Manifest& manifest, const Path& folder) {
  const Manifest::Graph& model = manifest.graphs.at(Manifest::kModel);
  return {.runtime = folder / model.runtime,
          .artifact = folder / model.file,
          .threads = manifest.threads,
          .options = manifest.options,
          .precision = manifest.precision};
}

}  // namespace

std::unique_ptr<worker::Runtime> Graphs::load_model(const std::vector<Shapes>& shapes) const {
  return find_loader(&Loaders::graph, manifest, folder)(request_for(manifest, folder), shapes);
}

std::unique_ptr<worker::Decoder> Graphs::load_decoder() const {
  return find_loader(&Loaders::decoder, manifest, folder)(request_for(manifest, folder));
}

// One thread, which is the caller's: a pool of its own would contend with the model's.
std::unique_ptr<worker::Runtime> Graphs::load_processor(const std::string& name) const {
  if (!manifest.graphs.contains(name)) throw Error("{} has no {}", folder.string(), name);
  const Manifest::Graph& graph = manifest.graphs.at(name);
  return openvino::load_compiled({.runtime = folder / graph.runtime,
                                  .artifact = folder / graph.file,
                                  .options = {{"shapes", "dynamic"}, {"pinning", "false"}},
                                  .precision = "fp32"},
                                 {Shapes()}, graph.extension ? folder / *graph.extension : Path());
}

}  // namespace mlrace::bundle
