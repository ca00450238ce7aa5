#include "models/graph.hpp"

#include "domain/checkpoint.hpp"
#include "models/graph_inputs.hpp"
#include "models/graph_reader.hpp"
#include "models/model_source.hpp"
#include "models/onnx_model.hpp"
#include "models/weight_files.hpp"
#include "provision/setup_context.hpp"
#include "support/error.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

constexpr std::string_view kGguf = "gguf";

// As the catalogue's stacks list it under `reads`; empty if `path` is not named like a graph.
std::string graph_format(const Path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    return std::filesystem::exists(path / "saved_model.pb", ignored) ? "saved_model" : "";
  }
  const StringMap formats{{".onnx", "onnx"},
                          {".xml", "openvino"},
                          {".pt", "torchscript"},
                          {".pt2", "pt2"},
                          {".gguf", std::string(kGguf)}};
  const auto found = formats.find(lowercase(path.extension().string()));
  return found == formats.end() ? "" : found->second;
}

bool reads(const Stack& stack, const std::string& format) {
  return stack.native && contains(stack.native->reads, format);
}

// The environment of the first contender whose runtime reads the format.
GraphReader reader_for(const ModelJob& job, const std::string& format) {
  const SetupContext& setup = job.setup;
  for (const Contender& contender : setup.plan.contenders) {
    const Stack& stack = setup.catalogue.stack(contender.stack);
    if (!stack.needs || !reads(stack, format)) continue;
    return {job, job.pythons.for_contender(contender, *stack.needs), stack.needs->modules.front()};
  }

  Strings readers;
  for (const Stack& stack : setup.catalogue.stacks) {
    if (reads(stack, format)) readers.push_back(stack.name);
  }
  throw InputError("no stack in the race reads {}; add {}", job.model.name,
                   enumerate(readers, "or"));
}

class GraphSource final : public ModelSource {
 public:
  GraphSource() : ModelSource({.name = "graph", .is_finished_graph = true, .takes_feed = true}) {}

  // A repository that holds a SavedModel beside its config stays the checkpoint that it is.
  [[nodiscard]] bool claims_path(const Path& path) const override {
    std::error_code ignored;
    return !graph_format(path).empty() && !std::filesystem::exists(path / kConfigFile, ignored);
  }

  [[nodiscard]] const ModelSource& with_data(const Model& model) const override {
    if (graph_format(model.location) == "onnx") return onnx_model_source();
    throw InputError("of graph files, only an .onnx file takes --data; give {} --inputs",
                     model.name);
  }

  // A GGUF file can do nothing but generate.
  [[nodiscard]] Task default_task(const Model& model) const override {
    return (graph_format(model.location) == kGguf ? generate_task() : forward_task()).traits().id;
  }

  [[nodiscard]] std::optional<bool> races_by_default(const Stack& stack,
                                                     const Model& model) const override {
    return reads(stack, graph_format(model.location));
  }

  // Weights may lie beside a graph, in files of its name.
  [[nodiscard]] Strings files_at(const Path& path) const override {
    if (std::filesystem::is_directory(path)) return files_in(path);
    Strings names = files_in(path.parent_path());
    std::erase_if(names, [&](const std::string& name) {
      const std::string extension = Path(name).extension();
      const bool holds_weights = extension == ".bin" || extension.ends_with("data");
      const bool is_its_weights = holds_weights && name.starts_with(path.stem().string());
      return name != path.filename() && !is_its_weights;
    });
    return names;
  }

  [[nodiscard]] Signature signature(const ModelJob& job) const override {
    const Model& model = job.model;
    const std::string format = graph_format(model.location);
    const GraphReader reader = reader_for(job, format);
    const GraphDescription told = reader.describe(format);
    InputRecipe recipe{.seed = job.setup.plan.seed, .examples = reader.examples()};
    ExportedGraph graph{.format = format,
                        .precision = told.precision,
                        .needs_compiling = told.needs_compiling,
                        .has_state = told.has_state};
    const auto add_task = [&](const TaskDefinition& task, std::vector<DescribedInput> inputs) {
      graph.tasks.push_back(task.traits().id);
      recipe.described[task.traits().id] = std::move(inputs);
    };

    GraphInputs inputs;
    if (told.inputs || !told.generates) {
      inputs = plan_graph_inputs(model, told.inputs, recipe.examples);
      add_task(forward_task(), inputs.described);
    } else if (recipe.examples) {
      throw InputError("{} takes only a prompt, which mlrace makes up; drop --inputs", model.name);
    }
    if (told.generates) add_task(generate_task(), {prompt_of(inputs)});
    recipe.is_guesswork = inputs.is_guesswork;
    graph.fixed_batch = inputs.fixed_batch;
    graph.example_batch = inputs.example_batch;
    if (inputs.image_size) {
      recipe.extents["image_size"] = *inputs.image_size;
    } else if (model.image_size) {
      throw InputError("{} takes no images of free size; drop --image-size", model.name);
    }
    return {.model_type = format,
            .family = told.generates ? Family::decoder : Family::encoder,
            .max_tokens = told.max_tokens,
            .config = "{}",
            .recipe = recipe,
            .graph = graph};
  }

  [[nodiscard]] Checkpoint prepare(const ModelJob& job) const override {
    const Model& model = job.model;
    return {model.name, loadable_graph(job), digest({model.location, job.files.revision}),
            signature(job)};
  }
};

}  // namespace

Path loadable_graph(const ModelJob& job) {
  Path graph = job.model.location;
  if (graph_format(graph) != "onnx") return graph;
  const Strings names = graph_source().files_at(graph);
  const auto is_link = [&](const std::string& name) {
    return is_symlink(graph.parent_path() / name);
  };
  if (names.size() == 1 || std::ranges::none_of(names, is_link)) return graph;
  const auto copy = [&](const Path& folder) {
    job.setup.progress.stage("Copying " + job.model.name);
    for (const std::string& name : names) copy_file(graph.parent_path() / name, folder / name);
  };
  const Cache::Key key{
      CacheKind::models, job.model.name + ", copied", {graph, job.files.revision, "copy"}};
  return job.setup.cache.obtain(key, copy) / graph.filename();
}

const ModelSource& graph_source() {
  static const GraphSource source;
  return source;
}

}  // namespace mlrace
