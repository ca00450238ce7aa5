#include "tune/processor.hpp"

#include "provision/native_build.hpp"

namespace mlrace {
namespace {

// Whichever runtime wins the model, this one runs the processor.
constexpr const char* kProcessorStack = "openvino";
constexpr const char* kTokenizersModule = "openvino_tokenizers";

struct AskRecipe {
  Strings labels;
  std::optional<int> max_tokens;
  std::optional<std::string> prompt_name;
  MLRACE_REQUEST("recipe", labels, max_tokens, prompt_name)
};

struct AskPromptRecipe {
  bool chat = false;
  MLRACE_REQUEST("prompt_recipe", chat)
};

struct ToProcessor {
  Json recipe;  // With the steps that only the graphs hold.
  Strings inputs;
  bool decodes = false;
  bool adds_special_tokens = true;
  Path output;
  MLRACE_REQUEST("to_processor", recipe, inputs, decodes, adds_special_tokens, output)
};

struct SaveTokenizer {
  Path output;
  MLRACE_REQUEST("save_tokenizer", output)
};

ProcessorGraphs export_graphs(ToProcessor request, const Checkpoint& checkpoint,
                              const SetupContext& setup, PythonPool& pythons) {
  const Stack& stack = setup.catalogue.stack(kProcessorStack);
  if (!stack.needs || !stack.native) throw Error("the catalogue's {} has no worker", stack.name);
  PythonNeeds needs = *stack.needs;
  needs.modules.insert(needs.modules.end(), {kTokenizersModule, "sentencepiece", "transformers"});
  const Path python = pythons.for_job(needs, checkpoint.name);

  ProcessorGraphs graphs{std::make_unique<Scratch>(setup.paths.scratch), &*stack.native};
  for (const DescribedInput& input : checkpoint.signature.recipe.of_whole_model)
    request.inputs.push_back(input.name);
  request.output = graphs.scratch->folder();
  decode(pythons.ask(python, checkpoint.folder, request).at("added_tokens"), graphs.added_tokens);

  const auto folder_of = [&](const std::string& module) {
    return pythons.locate(python, module).value_or("");
  };
  graphs.package = folder_of(needs.modules.front());
  graphs.library = find_library(graphs.package / stack.native->library);
  if (request.decodes || request.recipe.contains("text"))
    graphs.extension = find_library(folder_of(kTokenizersModule) / "lib/libopenvino_tokenizers");
  return graphs;
}

// Whether the stack compiles the model for each shape, unless it has the options that spare it
// that.
bool has_fixed_shapes(const WorkerSpec& worker, const Stack& stack) {
  return !std::ranges::all_of(stack.compilation.for_mixed_shapes,
                              [&](const auto& option) { return contains(worker.options, option); });
}

std::vector<std::int64_t> token_lengths(const Pipeline& rules, const WorkerSpec& worker,
                                        const Case& spec) {
  if (!rules.reads_text()) return {};
  if (spec.seq) return {*spec.seq};
  std::vector<std::int64_t> lengths;
  const auto most = static_cast<std::int64_t>(rules.text.max_tokens);
  for (std::int64_t length = 0; worker.first_calls.needs_buckets && length < most;)
    length = lengths.emplace_back(bucket_for(length + 1, most));
  return lengths;
}

}  // namespace

Processor<Pipeline> export_processor(const Checkpoint& checkpoint, const EncodedData& data,
                                     const Case& spec, const SetupContext& setup) try {
  setup.progress.stage("Exporting the processor of " + checkpoint.name);
  PythonPool pythons(setup);
  const Json recipe =
      pythons
          .ask(checkpoint, AskRecipe{data.dataset.encoding().labels,
                                     spec.seq ? spec.seq : checkpoint.signature.max_tokens,
                                     setup.plan.data.value_or(DataSource()).prompt})
          .at("recipe");
  Processor<Pipeline> processor{decoded<Pipeline>(recipe)};
  Pipeline& rules = processor.rules;
  rules.answer = data.head.answer;
  rules.pads_exactly = data.head.pads_exactly;
  rules.activation = data.head.activation;
  rules.outputs = checkpoint.signature.outputs;
  rules.special_tokens = data.dataset.encoding().special_tokens;
  rules.follows_pipelines = true;
  if (data.dataset.read(0, 1).at(0).raw.texts.size() == 2) rules.reads = Medium::pair;
  if (rules.reads != Medium::arrays)
    processor.graphs = export_graphs({.recipe = recipe, .decodes = data.head.generates()},
                                     checkpoint, setup, pythons);
  rules.text.added_tokens = processor.graphs.added_tokens;
  return processor;
} catch (const Failure& failure) {
  throw Error("no bundle can hold the processor of {}: {}", checkpoint.name, failure.what());
}

Processor<GenerationRules> export_text_processor(const Checkpoint& checkpoint, const Case& spec,
                                                 const SetupContext& setup) try {
  setup.progress.stage("Exporting the tokenizer of " + checkpoint.name);
  PythonPool pythons(setup);
  const Json recipe = pythons.ask(checkpoint, AskPromptRecipe{setup.plan.chat}).at("recipe");
  auto rules = decoded<GenerationRules>(recipe);
  rules.new_tokens = static_cast<std::size_t>(spec.new_tokens.value_or(1));
  rules.max_tokens = checkpoint.signature.max_tokens;
  return {rules, export_graphs({.recipe = recipe, .decodes = true, .adds_special_tokens = false},
                               checkpoint, setup, pythons)};
} catch (const Failure& failure) {
  throw Error("no bundle can hold the tokenizer of {}: {}", checkpoint.name, failure.what());
}

void save_tokenizer(const Checkpoint& checkpoint, const Path& folder, const SetupContext& setup) {
  if (checkpoint.has_tokenizer) PythonPool(setup).ask(checkpoint, SaveTokenizer{folder});
}

void fit_batches(Pipeline& pipeline, const WorkerSpec& winner, const Stack& stack,
                 const Case& spec) {
  pipeline.batch = static_cast<std::size_t>(spec.batch);
  pipeline.lengths = token_lengths(pipeline, winner, spec);
  if (!has_fixed_shapes(winner, stack)) return;
  const auto split = winner.options.find("split");
  pipeline.rows =
      parse_integer(split == winner.options.end() ? "" : split->second).value_or(spec.batch);
}

}  // namespace mlrace
