#include "runtimes.hpp"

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
    if (loaders.stack == manifest.stack && loaders.*kind != nullptr) return loaders.*kind;
  }
  throw Error("{} needs {}, which this release cannot load", folder.string(), manifest.stack);
}

worker::LoadRequest request_for(const Manifest& manifest, const Path& folder) {
  return {.runtime = folder / manifest.runtime,
          .artifact = folder / manifest.graph,
          .threads = manifest.threads,
          .options = manifest.options,
          .precision = manifest.precision};
}

}  // namespace

std::unique_ptr<worker::Runtime> load_graph(const Manifest& manifest, const Path& folder,
                                            const std::vector<Shapes>& shapes) {
  return find_loader(&Loaders::graph, manifest, folder)(request_for(manifest, folder), shapes);
}

std::unique_ptr<worker::Decoder> load_decoder(const Manifest& manifest, const Path& folder) {
  return find_loader(&Loaders::decoder, manifest, folder)(request_for(manifest, folder));
}

}  // namespace mlrace::bundle
