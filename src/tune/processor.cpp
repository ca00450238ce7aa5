#include "tune/processor.hpp"

#include "provision/native_build.hpp"

namespace mlrace {
namespace {

// Whichever runtime wins the model, this one runs the processor.
constexpr const char* kProcessorStack = "openvino";
constexpr const char* kTokenizersModule = "openvino_tokenizers";

void add_graphs(Processor& processor, const Checkpoint& checkpoint, const SetupContext& setup,
                PythonPool& pythons) {
  const Stack& stack = setup.catalogue.stack(kProcessorStack);
  if (!stack.needs || !stack.native) throw Error("the catalogue's {} has no worker", stack.name);
  PythonNeeds needs = *stack.needs;
  needs.modules.insert(needs.modules.end(), {kTokenizersModule, "transformers"});
  const Path python = pythons.for_job(needs, checkpoint.name);
  Strings inputs;
  for (const DescribedInput& input : checkpoint.signature.recipe.of_whole_model)
    inputs.push_back(input.name);
  const bool is_for_prompts = processor.rules.contains("end_tokens");
  const bool decodes = checkpoint.signature.head.value_or(Head()).generates() || is_for_prompts;
  processor.graphs = std::make_unique<Scratch>(setup.paths.scratch);
  pythons.ask(python, {{"op", "to_processor"},
                       {"model_dir", checkpoint.folder},
                       {"trust_remote_code", setup.plan.trust_remote_code},
                       {"recipe", processor.rules},
                       {"inputs", inputs},
                       {"decodes", decodes},
                       {"adds_special_tokens", !is_for_prompts},
                       {"output", processor.graphs->folder()}});
  const auto folder_of = [&](const std::string& module) {
    return pythons.locate(python, module).value_or("");
  };
  processor.runtime = &*stack.native;
  processor.package = folder_of(needs.modules.front());
  processor.library = find_library(processor.package / stack.native->library);
  if (decodes || processor.rules.contains("text"))
    processor.extension = find_library(folder_of(kTokenizersModule) / "lib/libopenvino_tokenizers");
}

// Whether the stack compiles the model for each shape, unless it has the options that spare it
// that.
bool has_fixed_shapes(const WorkerSpec& worker, const Stack& stack) {
  return !std::ranges::all_of(stack.for_mixed_shapes,
                              [&](const auto& option) { return contains(worker.options, option); });
}

std::vector<std::int64_t> token_lengths(const Json& rules, const WorkerSpec& worker,
                                        const Case& spec) {
  if (!rules.contains("text")) return {};
  if (spec.seq) return {*spec.seq};
  std::vector<std::int64_t> lengths;
  const std::int64_t most = rules.at("text").at("max_tokens");
  for (std::int64_t length = 0; worker.needs_buckets && length < most;)
    length = lengths.emplace_back(bucket_for(length + 1, most));
  return lengths;
}

}  // namespace

Processor export_processor(const Checkpoint& checkpoint, const EncodedData& data, const Case& spec,
                           const SetupContext& setup) try {
  setup.progress.stage("Exporting the processor of " + checkpoint.name);
  PythonPool pythons(setup);
  const Json request{{"op", "recipe"},
                     {"model_dir", checkpoint.folder},
                     {"trust_remote_code", setup.plan.trust_remote_code},
                     {"labels", data.dataset.encoding().labels},
                     {"max_tokens", spec.seq ? spec.seq : checkpoint.signature.max_tokens}};
  Processor processor{.rules = pythons.ask(data.python, request).at("recipe")};
  if (processor.rules.at("reads") != "arrays") add_graphs(processor, checkpoint, setup, pythons);
  for (const char* in_the_graphs : {"steps", "constants"}) processor.rules.erase(in_the_graphs);
  if (data.dataset.read(0, 1).at(0).raw.texts.size() == 2) processor.rules["reads"] = "pair";
  return processor;
} catch (const Failure& failure) {
  throw Error("no bundle can hold the processor of {}: {}", checkpoint.name, failure.what());
}

Processor export_text_processor(const Checkpoint& checkpoint, const Path& python, const Case& spec,
                                const SetupContext& setup) try {
  setup.progress.stage("Exporting the tokenizer of " + checkpoint.name);
  PythonPool pythons(setup);
  const Json request{{"op", "prompt_recipe"},
                     {"model_dir", checkpoint.folder},
                     {"trust_remote_code", setup.plan.trust_remote_code},
                     {"chat", setup.plan.chat}};
  Processor processor{.rules = pythons.ask(python, request).at("recipe")};
  processor.rules.update(
      {{"new_tokens", spec.new_tokens}, {"max_tokens", checkpoint.signature.max_tokens}});
  add_graphs(processor, checkpoint, setup, pythons);
  return processor;
} catch (const Failure& failure) {
  throw Error("no bundle can hold the tokenizer of {}: {}", checkpoint.name, failure.what());
}

void save_tokenizer(const Checkpoint& checkpoint, const Path& folder, const SetupContext& setup) {
  if (!checkpoint.has_tokenizer) return;
  PythonPool pythons(setup);
  pythons.ask(pythons.for_job(checkpoint.reference_needs.value_or(PythonNeeds()), checkpoint.name),
              {{"op", "save_tokenizer"},
               {"model_dir", checkpoint.folder},
               {"trust_remote_code", setup.plan.trust_remote_code},
               {"output", folder}});
}

Json pipeline_for(const Processor& processor, const Head& head, const WorkerSpec& winner,
                  const Stack& stack, const Case& spec) {
  Json pipeline{{"answer", name_of(head.answer)},
                {"pads_exactly", head.pads_exactly},
                {"batch", spec.batch},
                {"rows", nullptr},
                {"lengths", token_lengths(processor.rules, winner, spec)}};
  if (has_fixed_shapes(winner, stack)) {
    const auto split = winner.options.find("split");
    pipeline["rows"] =
        parse_integer(split == winner.options.end() ? "" : split->second).value_or(spec.batch);
  }
  pipeline.update(processor.rules);
  return pipeline;
}

}  // namespace mlrace
