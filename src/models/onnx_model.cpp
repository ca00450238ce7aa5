#include "models/onnx_model.hpp"

#include "models/description.hpp"
#include "models/graph.hpp"
#include "models/weight_files.hpp"
#include "tasks/inputs.hpp"

namespace mlrace {
namespace {

constexpr const char* kOnnxReader = "onnxruntime";

// The Hub's repositories keep their graphs in a subfolder.
std::optional<Path> published_folder(const Path& file) {
  Path folder = file.parent_path();
  if (!exists(folder / kConfigFile) && folder.filename() == "onnx") folder = folder.parent_path();
  return exists(folder / kConfigFile) ? std::optional(folder) : std::nullopt;
}

class OnnxModelSource final : public ModelSource {
 public:
  OnnxModelSource() : ModelSource({.name = "onnx", .is_traced = false}) {}

  [[nodiscard]] std::optional<bool> races_by_default(const Stack& stack,
                                                     const Model& model) const override {
    return graph_source().races_by_default(stack, model);
  }

  [[nodiscard]] Strings files_at(const Path& path) const override {
    Strings names = graph_source().files_at(path);
    if (const auto folder = published_folder(path)) {
      for (const std::string& name : files_in(*folder)) {
        if (name == kConfigFile || is_tokenizer_file(name) || is_processor_file(name))
          names.push_back(*folder / name);
      }
    }
    return names;
  }

  void check(const ModelJob& job) const override {
    const Model& model = job.model;
    if (model.layers || model.image_size || !model.overrides.empty() ||
        model.weights == Weights::random) {
      throw InputError("{} has no config or weights to change; export it anew", model.name);
    }
  }

  [[nodiscard]] Signature signature(const ModelJob& job) const override {
    return prepare(job).signature;
  }

  [[nodiscard]] Checkpoint prepare(const ModelJob& job) const override {
    constexpr std::string_view kFile = "description.json";
    const Path& file = job.files.main;
    const PythonNeeds needs = job.setup.catalogue.needs_of("torch");
    const Path graph = loadable_graph(job);
    const auto describe = [&](const Path& folder) {
      const Path python = job.pythons.for_job(needs, job.model.name);
      job.setup.progress.stage("Reading " + job.model.name);
      write_file(folder / kConfigFile, dump_json({{"model_type", "onnx_model"}}));
      create_symlink(graph, folder / "graph");
      if (const auto published = published_folder(file))
        create_directory_symlink(*published, folder / "published");
      write_file(folder / kFile,
                 dump_json(job.pythons.ask(python, folder, Describe{known_inputs(), true})));
    };
    Checkpoint checkpoint{.name = job.model.name,
                          .identity = digest({graph, job.files.revision, "whole"}),
                          .reference_needs = needs,
                          .reference_stack = kOnnxReader};
    checkpoint.folder =
        job.setup.cache.obtain({CacheKind::models,
                                job.model.name,
                                {checkpoint.identity, MLRACE_VERSION, Description::kRevision}},
                               describe);
    checkpoint.signature = signature_in(read_record<Description>(checkpoint.folder / kFile));
    checkpoint.has_tokenizer =
        std::ranges::any_of(files_in(checkpoint.folder / "published"), is_tokenizer_file);
    checkpoint.signature.model_type = "onnx";
    checkpoint.signature.recipe.seed = job.setup.plan.seed;
    return checkpoint;
  }
};

}  // namespace

const ModelSource& onnx_model_source() {
  static const OnnxModelSource source;
  return source;
}

}  // namespace mlrace
