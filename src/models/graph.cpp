#include "models/graph.hpp"

#include "domain/checkpoint.hpp"
#include "formats/tensor_file.hpp"
#include "models/graph_inputs.hpp"
#include "models/model_source.hpp"
#include "models/weight_files.hpp"
#include "provision/setup_context.hpp"
#include "support/error.hpp"
#include "support/json.hpp"
#include "tasks/forward.hpp"
#include "tasks/generate.hpp"

namespace mlrace {
namespace {

// A graph does not tell its vocabulary, and any has this many tokens.
constexpr std::int64_t kSafeVocabulary = 64;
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

std::string identity_of(const ModelJob& job) {
  return digest({job.model.location, job.files.revision});
}

// The reply to `inspect` in docs/protocol.md.
struct GraphDescription {
  Precision precision;
  std::vector<GraphInput> inputs;
  bool generates = false;
  bool needs_compiling = false;
  std::int64_t vocab_size = 0;
  std::optional<int> max_tokens;
};

GraphDescription parse_inspection(const Json& reply) {
  GraphDescription description{
      .precision = Precision::named(reply.at("precision").get<std::string>()),
      .generates = reply.value("generates", false),
      .needs_compiling = reply.value("needs_compiling", false),
      .vocab_size = reply.value("vocab_size", kSafeVocabulary),
      .max_tokens = reply.value("max_tokens", Json()).get<std::optional<int>>()};
  for (const Json& input : reply.value("inputs", Json::array())) {
    description.inputs.push_back({input.at("name"), input.at("shape").get<std::optional<Shape>>(),
                                  input.value("is_whole", false)});
  }
  return description;
}

// Asks the runtime of the first contender that reads the format.
GraphDescription inspect_graph(const ModelJob& job, const std::string& format) {
  constexpr std::string_view kFile = "description.json";
  const SetupContext& setup = job.setup;
  for (const Contender& contender : setup.plan.contenders) {
    const Stack& stack = setup.catalogue.stack(contender.stack);
    if (!stack.needs || !reads(stack, format)) continue;
    const Path python = job.pythons.for_contender(contender, *stack.needs);
    const auto build = [&](const Path& folder) {
      setup.progress.stage("Reading " + job.model.name);
      const Json request{{"op", "inspect"},
                         {"graph", job.model.location},
                         {"format", format},
                         {"reader", stack.needs->modules.front()}};
      write_file(folder / kFile, dump_json(job.pythons.ask(python, request)));
    };
    const Cache::Key key{CacheKind::models,
                         job.model.name + ", signature",
                         {identity_of(job), stack.name, MLRACE_VERSION}};
    return parse_inspection(parse_json(read_text_file(setup.cache.obtain(key, build) / kFile)));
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
    const GraphDescription told = inspect_graph(job, format);
    const Task task = (told.generates ? generate_task() : forward_task()).traits().id;

    InputRecipe recipe{.vocab_size = told.vocab_size, .seed = job.setup.plan.seed};
    GraphInputs inputs;
    if (told.generates) {
      recipe.names = {"input_ids"};
    } else {
      inputs = plan_graph_inputs(model, told.inputs);
      recipe.described[task] = inputs.described;
    }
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
            .graph = ExportedGraph{format, task, told.precision, inputs.fixed_batch,
                                   told.needs_compiling}};
  }

  [[nodiscard]] Checkpoint prepare(const ModelJob& job) const override {
    return {job.model.name, job.model.location, identity_of(job), signature(job)};
  }
};

}  // namespace

const ModelSource& graph_source() {
  static const GraphSource source;
  return source;
}

}  // namespace mlrace
