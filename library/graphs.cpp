#include "graphs.hpp"

#include <array>

#include "genai/decoder.hpp"
#include "libtorch/runtime.hpp"
#include "llama/decoder.hpp"
#include "onnxruntime/runtime.hpp"
#include "openvino/runtime.hpp"
#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace mlrace::bundle {
namespace {

// What a stack can load from a bundle. Either may be null.
struct Loaders {
  std::string_view stack;
  std::unique_ptr<worker::Runtime> (*graph)(const worker::LoadRequest&, const std::vector<Shapes>&);
  std::unique_ptr<worker::Decoder> (*decoder)(const worker::LoadRequest&);
  std::string_view mode;
  bool runs_on_gpu = false;
  bool compiles_on_demand = false;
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
     openvino::load_decoder, "", false, true},
    {"torch-aoti",
     [](const auto& request, const auto& /*shapes*/) { return libtorch::load_graph(request); },
     nullptr, "aoti", true},
});

worker::LoadRequest request_for(const Manifest& manifest, const Path& folder,
                                std::string_view mode) {
  const Manifest::Graph& model = manifest.graphs.at(Manifest::kModel);
  return {.runtime = folder / model.runtime,
          .artifact = folder / model.file,
          .threads = manifest.threads,
          .options = manifest.options,
          .precision = manifest.precision,
          .mode = std::string(mode),
          .device = manifest.device};
}

template <typename Loader>
auto load_with(Loader Loaders::* kind, const Manifest& manifest, const Path& folder,
               const auto&... more) try {
  for (const Loaders& loaders : kRuntimes) {
    if (loaders.stack == manifest.stack && loaders.*kind != nullptr &&
        (manifest.device == "cpu" || loaders.runs_on_gpu))
      return (loaders.*kind)(request_for(manifest, folder, loaders.mode), more...);
  }
  throw Error("{} needs {} on the {}, which this release cannot load", folder.string(),
              manifest.stack, manifest.device);
} catch (const LoadError& error) {
  if (manifest.requires_installed.empty()) throw;
  const auto& [package, version] = *manifest.requires_installed.begin();
  throw Error("{} needs {} {}; install it, and put its lib folder on LD_LIBRARY_PATH ({})",
              folder.string(), package, version, error.what());
}

}  // namespace

std::unique_ptr<worker::Runtime> Graphs::load_model(const std::vector<Shapes>& shapes) const {
  return load_with(&Loaders::graph, manifest, folder, shapes);
}

bool Graphs::compiles_on_demand() const {
  return std::ranges::any_of(kRuntimes, [&](const Loaders& one) {
    return one.stack == manifest.stack && one.compiles_on_demand;
  });
}

std::unique_ptr<worker::Decoder> Graphs::load_decoder() const {
  return load_with(&Loaders::decoder, manifest, folder);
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
