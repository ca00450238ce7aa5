#include "provision/graph_model.hpp"

#include <algorithm>

#include "domain/failure.hpp"
#include "domain/graph_file.hpp"
#include "domain/json.hpp"
#include "tasks/forward.hpp"
#include "tasks/generate.hpp"

namespace mlrace {
namespace {

// A graph does not tell its vocabulary, and any has this many tokens.
constexpr std::int64_t kSafeVocabulary = 64;
constexpr int kDefaultImageSize = 224;

Json inspect(const Model& model, const std::string& format, const std::string& identity,
             const SetupContext& setup, PythonPool& pythons) {
  constexpr std::string_view kFile = "description.json";
  for (const Contender& contender : setup.plan.contenders) {
    const Stack& stack = setup.catalogue.stack(contender.stack);
    if (!stack.needs || !stack.native || !contains(stack.native->reads, format)) continue;
    const Path python = pythons.for_contender(contender, *stack.needs);
    const auto build = [&](const Path& folder) {
      setup.progress.stage("Reading " + model.name);
      const Json request{{"op", "inspect"},
                         {"graph", model.location},
                         {"format", format},
                         {"reader", stack.needs->modules.front()}};
      write_file(folder / kFile, dump_json(pythons.ask(python, request)));
    };
    const Cache::Key key{
        CacheKind::models, model.name + ", signature", {identity, stack.name, MLRACE_VERSION}};
    return parse_json(read_text_file(setup.cache.obtain(key, build) / kFile));
  }
  Strings readers;
  for (const Stack& stack : setup.catalogue.stacks) {
    if (stack.native && contains(stack.native->reads, format)) readers.push_back(stack.name);
  }
  throw InputError("no stack in the race reads {}; add {}", model.name, enumerate(readers, "or"));
}

// "3x224x224" or "seqx80".
std::vector<std::int64_t> parse_shape(const std::string& text) {
  constexpr std::int64_t kMostExtent = 1 << 24;
  std::vector<std::int64_t> shape;
  for (const std::string& word : split(lowercase(text), 'x')) {
    const std::int64_t extent = parse_integer(word).value_or(0);
    if (word != "seq" && (extent < 1 || extent > kMostExtent)) {
      throw InputError("--feed cannot have the shape '{}'; write one such as 3x224x224 or seqx80",
                       text);
    }
    shape.push_back(word == "seq" ? kSeqAxis : extent);
  }
  return shape;
}

DescribedInput whole_numbers(const std::string& name, std::vector<std::int64_t> shape) {
  const auto mentions = [&](const char* word) {
    return lowercase(name).find(word) != std::string::npos;
  };
  std::vector<double> pattern;
  if (mentions("mask")) pattern = {1};
  if (mentions("type") || mentions("segment")) pattern = {0};
  return {name, std::move(shape), pattern, true};
}

// What a name alone tells, by the custom of transformers.
std::optional<DescribedInput> by_name(const std::string& name, int image_size) {
  if (name == "pixel_values") return DescribedInput{name, {3, image_size, image_size}};
  if (name.ends_with("ids") || name.ends_with("mask")) return whole_numbers(name, {kSeqAxis});
  return std::nullopt;
}

class InputReader {
 public:
  InputReader(const Model& model, ExportedGraph& graph)
      : model_(model), graph_(graph), image_size_(model.image_size.value_or(kDefaultImageSize)) {}

  std::vector<DescribedInput> read(const Json& told) {
    std::vector<DescribedInput> inputs;
    inputs.reserve(told.size());
    for (const std::string& entry : model_.feed) inputs.push_back(from_feed(entry));
    if (!inputs.empty()) return inputs;
    for (const Json& input : told) inputs.push_back(from_graph(input));
    if (inputs.empty()) ask_for_feed("its inputs");
    return inputs;
  }

  [[nodiscard]] std::optional<int> image_size() const {
    return has_free_image_ ? std::optional(image_size_) : std::nullopt;
  }

 private:
  [[noreturn]] void ask_for_feed(const std::string& unknown) const {
    throw InputError(
        "{} does not tell {}; list them in order, as in --feed input_ids,attention_mask or --feed "
        "image=3x224x224",
        model_.name, unknown);
  }

  DescribedInput from_name(const std::string& name) {
    const auto input = by_name(name, image_size_);
    if (!input) ask_for_feed(fmt::format("the shapes of its inputs, such as '{}'", name));
    has_free_image_ = has_free_image_ || !input->is_whole;
    return *input;
  }

  DescribedInput from_feed(const std::string& entry) {
    const std::size_t at = entry.find('=');
    if (at == std::string::npos) return from_name(entry);
    const std::string name(trim(entry.substr(0, at)));
    auto shape = parse_shape(entry.substr(at + 1));
    const auto usual = by_name(name, image_size_);
    return usual && usual->is_whole ? whole_numbers(name, shape) : DescribedInput{name, shape};
  }

  DescribedInput from_graph(const Json& input) {
    const std::string name = input.at("name");
    if (input.at("shape").is_null()) return from_name(name);
    auto shape = input.at("shape").get<std::vector<std::int64_t>>();
    if (shape.empty())
      throw Failure(Status::unsupported, "the graph's input '{}' has no batch", name);
    if (shape.front() > 0) graph_.fixed_batch = shape.front();
    shape.erase(shape.begin());
    if (input.at("is_whole")) return whole_numbers(name, shape);
    if (shape.size() == 3 && std::ranges::count(shape, kSeqAxis) > 0) {
      if (std::ranges::count(shape, kSeqAxis) == 3) shape.front() = 3;
      std::ranges::replace(shape, kSeqAxis, std::int64_t{image_size_});
      has_free_image_ = true;
    }
    return {name, shape};
  }

  const Model& model_;
  ExportedGraph& graph_;
  int image_size_;
  bool has_free_image_ = false;
};

}  // namespace

Checkpoint read_graph_model(const Model& model, const ModelFiles& files, const SetupContext& setup,
                            PythonPool& pythons) {
  const std::string format = graph_format(model.location).value_or("");
  const std::string identity = digest({model.location, files.revision});
  const Json facts = inspect(model, format, identity, setup, pythons);
  const bool generates = facts.value("generates", false);
  ExportedGraph graph{.format = format,
                      .task = (generates ? generate_task() : forward_task()).traits().id,
                      .precision = Precision::named(facts.at("precision").get<std::string>()),
                      .needs_compiling = facts.value("needs_compiling", false)};
  InputRecipe recipe{.vocab_size = facts.value("vocab_size", kSafeVocabulary),
                     .seed = setup.plan.seed};
  InputReader reader(model, graph);
  if (generates) {
    recipe.names = {"input_ids"};
  } else {
    recipe.described[graph.task] = reader.read(facts.at("inputs"));
  }
  if (const auto size = reader.image_size()) {
    recipe.extents["image_size"] = *size;
  } else if (model.image_size) {
    throw InputError("{} takes no images of free size; drop --image-size", model.name);
  }
  return {model.name,
          model.location,
          identity,
          {.model_type = format,
           .family = generates ? Family::decoder : Family::encoder,
           .max_tokens = facts.value("max_tokens", Json()).get<std::optional<int>>(),
           .config = "{}",
           .recipe = recipe,
           .graph = graph}};
}

}  // namespace mlrace
