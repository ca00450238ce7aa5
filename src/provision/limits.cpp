#include "provision/limits.hpp"

#include <algorithm>

#include "domain/failure.hpp"
#include "provision/footprint.hpp"

namespace mlrace {
namespace {

template <typename... Args>
Failure unsupported(fmt::format_string<Args...> format, Args&&... args) {
  return Failure(Status::unsupported, format, std::forward<Args>(args)...);
}

std::optional<Failure> why_unsupported(const Stack& stack, const GraphFile& graph, Case spec) {
  if (!stack.native || !contains(stack.native->reads, graph.format)) {
    return unsupported("{} does not read {} files", stack.name, graph.format);
  }
  if (spec.task != graph.task) return unsupported("this graph is for --task {}", graph.task);
  if (graph.fixed_batch.value_or(spec.batch) != spec.batch) {
    return unsupported("this graph takes only batch {}", graph.fixed_batch.value_or(0));
  }
  spec.precision = "fp32";  // Whatever the file holds is the runtime's to read.
  return mlrace::why_unsupported(stack, spec);
}

}  // namespace

std::optional<Failure> why_unsupported(const Stack& stack, const Case& spec) {
  if (spec.replicas > 1 && stack.name == Catalogue::kProgram) {
    return unsupported("a program cannot be told of replicas");
  }
  if (!stack.needs) return std::nullopt;  // The user's own code answers for itself.
  if (!contains(stack.tasks, spec.task)) {
    return unsupported("{} runs only {}, not {}", stack.name, enumerate(stack.tasks), spec.task);
  }
  if (!contains(stack.apis, spec.api)) return unsupported("{} has no high-level API", stack.name);
  if (!contains(stack.devices, spec.device_kind())) {
    return unsupported("{} runs only on the CPU", stack.name);
  }
  if (spec.precision == "tf32" && !spec.on_gpu()) return unsupported("a CPU has no tf32");
  if (!contains(stack.precisions, spec.precision)) {
    return unsupported("{} runs in {}, not in {}", stack.name, enumerate(stack.precisions),
                       spec.precision);
  }
  if (spec.trains() && spec.precision == "int8") return unsupported("int8 weights cannot train");
  if (spec.trains() && spec.precision == "fp16") {
    return unsupported("AdamW's state underflows in fp16; use mixed-fp16");
  }
  return std::nullopt;
}

std::optional<Failure> why_unsupported(const Signature& model, const Case& spec) {
  if (spec.task == "generate" && !model.generates()) {
    return unsupported("{} is not a model that generates", model.model_type);
  }
  if (spec.task == "lora" && !model.takes_lora) {
    return unsupported("{} has no query and value layers to adapt", model.model_type);
  }
  if (const auto& tasks = model.recipe.described; !tasks.empty()) {
    if (tasks.contains(spec.task)) return std::nullopt;
    return unsupported("this {} model has no image encoder that mlrace can train",
                       model.model_type);
  }
  if (spec.trains() && !model.generates() && !model.recipe.classifier_width) {
    return unsupported("the config of {} gives no width for a classifier", model.model_type);
  }
  return std::nullopt;
}

std::optional<Failure> why_unsupported(const Stack& stack, const Signature& model,
                                       const Case& spec) {
  if (!stack.model_types.empty() && !contains(stack.model_types, model.model_type)) {
    return unsupported("{} has no model for {}", stack.name, model.model_type);
  }
  if (spec.task == "generate" && !stack.generates_with.empty() &&
      !contains(stack.generates_with, model.family)) {
    return unsupported("{} generates only with a {}", stack.name,
                       enumerate(stack.generates_with, "or"));
  }
  return std::nullopt;
}

std::optional<Failure> why_unsupported(const Stack& stack, const Signature* model, const Case& spec,
                                       const Plan& plan) {
  if (model != nullptr && model->graph && stack.needs)
    return why_unsupported(stack, *model->graph, spec);
  auto failure = why_unsupported(stack, spec);
  if (failure || model == nullptr || !stack.needs) return failure;
  failure = why_unsupported(*model, spec);
  // A stack that was asked for by name is tried, since its pins may have the architecture.
  return failure || !plan.default_stacks ? failure : why_unsupported(stack, *model, spec);
}

std::optional<Failure> why_too_large(const Signature& model, const Case& spec, Bytes limit) {
  const bool trains_all = spec.task == "train";
  const Bytes least = state_bytes(trains_all ? model.trained_parameters : model.parameters, spec);
  if (least <= limit) return std::nullopt;
  return Failure(Status::out_of_memory, "its {} {} in {}, over the {} of {}",
                 trains_all ? "weights, gradients and optimizer take" : "weights alone take",
                 format_bytes(least), spec.precision,
                 spec.on_gpu() ? "GPU's memory" : "memory limit", format_bytes(limit));
}

std::optional<Failure> why_too_long(const Signature& model, const Case& spec) {
  const int prompt = spec.seq.value_or(0);
  const int generated = spec.new_tokens.value_or(0);
  // A separate decoder starts afresh, from one token of its own.
  const int needed =
      model.family == "decoder" ? prompt + generated : std::max(prompt, 1 + generated);
  if (!model.max_tokens || needed <= *model.max_tokens) return std::nullopt;
  return Failure(Status::too_long, "the model takes at most {} tokens{}", *model.max_tokens,
                 spec.new_tokens ? ", the new ones included" : "");
}

}  // namespace mlrace
