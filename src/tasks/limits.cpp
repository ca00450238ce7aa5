#include "tasks/limits.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "domain/failure.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

template <typename... Args>
Failure unsupported(fmt::format_string<Args...> format, Args&&... args) {
  return Failure(Status::unsupported, format, std::forward<Args>(args)...);
}

std::optional<Failure> unsupported_if(const std::optional<std::string>& reason) {
  if (!reason) return std::nullopt;
  return unsupported("{}", *reason);
}

std::optional<Failure> why_unsupported(const Stack& stack, const ExportedGraph& graph, Case spec) {
  if (!stack.native || !contains(stack.native->reads, graph.format)) {
    return unsupported("{} does not read {} files", stack.name, graph.format);
  }
  if (!contains(graph.tasks, traits_of(spec.task).graph_task.value_or(spec.task))) {
    return unsupported("this graph is for --task {}", enumerate(names_of_all(graph.tasks), "or"));
  }
  if (graph.fixed_batch.value_or(spec.batch) != spec.batch) {
    return unsupported("this graph takes only batch {}", graph.fixed_batch.value_or(0));
  }
  spec.precision = Precision::fp32;  // Whatever the file holds is the runtime's to read.
  return mlrace::why_unsupported(stack, spec);
}

}  // namespace

std::optional<Failure> why_unsupported(const Stack& stack, const Case& spec) {
  const TaskDefinition& task = definition_of(spec.task);
  if (!stack.needs && task.is_for(stack))
    return std::nullopt;  // The user's own answers for itself.
  if (auto failure = unsupported_if(task.refuses_case(stack, spec))) return failure;
  if (!contains(stack.tasks, spec.task)) {
    return unsupported("{} runs only {}, not {}", stack.name, enumerate(names_of_all(stack.tasks)),
                       spec.task.name());
  }
  if (!contains(stack.apis, spec.api)) return unsupported("{} has no high-level API", stack.name);
  if (!contains(stack.devices, spec.device.type)) {
    return unsupported("{} runs only on {}", stack.name, spec.on_gpu() ? "the CPU" : "a GPU");
  }
  if ((spec.precision == Precision::tf32 || spec.precision == Precision::fp8) && !spec.on_gpu())
    return unsupported("a CPU has no {}", spec.precision.name());
  if (spec.precision == Precision::framework_default && !spec.on_gpu())
    return unsupported("on a CPU, every framework's default is fp32");
  // The user's own export has a precision that only its runtime can tell.
  if (spec.precision != Precision::unknown && !contains(stack.precisions, spec.precision)) {
    return unsupported("{} runs in {}, not in {}", stack.name,
                       enumerate(names_of_all(stack.precisions)), spec.precision.name());
  }
  return std::nullopt;
}

std::optional<Failure> why_unsupported(const Signature& model, const Case& spec) {
  if (const auto reason = definition_of(spec.task).refuses_model(model))
    return unsupported_if(reason);
  if (traits_of(spec.task).part == ModelPart::whole) return std::nullopt;
  const auto& described = model.recipe.described;
  if (described.empty() && model.recipe.names.empty()) {
    return unsupported("{} takes no tokens, images or spectrograms by themselves; try --task {}",
                       model.model_type, task_for(ModelPart::whole).name());
  }
  if (described.empty() || described.contains(base_of(spec.task))) return std::nullopt;
  return unsupported("this {} model has no image encoder that mlrace can train", model.model_type);
}

std::optional<Failure> why_unsupported(const Stack& stack, const Signature& model,
                                       const Case& spec) {
  if (!stack.coverage.model_types.empty() &&
      !contains(stack.coverage.model_types, model.model_type)) {
    return unsupported("{} has no model for {}", stack.name, model.model_type);
  }
  return unsupported_if(definition_of(spec.task).refuses_stack(stack, model));
}

std::optional<Failure> why_unsupported(const Stack& stack, const Signature* model, const Case& spec,
                                       const Plan& plan) {
  if (model != nullptr && model->graph && stack.needs)
    return why_unsupported(stack, *model->graph, spec);
  auto failure = why_unsupported(stack, spec);
  if (failure || model == nullptr || !stack.needs) return failure;
  failure = why_unsupported(*model, spec);
  if (failure) return failure;
  if (model->head && traits_of(spec.task).part == ModelPart::whole) {
    if (model->head->generates() && !plan.data)
      return unsupported("the length of its answers depends on its inputs, so it needs --data");
    failure = unsupported_if(definition_of(spec.task).refuses_stack(stack, *model));
  }
  // A stack that was asked for by name is tried, since its pins may have the architecture.
  return failure || !plan.default_stacks ? failure : why_unsupported(stack, *model, spec);
}

Bytes state_bytes(double parameters, const Case& spec) {
  // Capped, so that a few of them can be added.
  constexpr double kMost = static_cast<double>(std::numeric_limits<Bytes>::max()) / 4;
  // A gradient, and Adam's two moments.
  const double copies = traits_of(spec.task).trains_all_weights ? 4 : 1;
  return static_cast<Bytes>(
      std::min(kMost, parameters * bytes_per_weight(spec.precision) * copies));
}

std::optional<Failure> why_too_large(const Signature& model, const Case& spec, Bytes limit) {
  if (spec.precision == Precision::unknown) return std::nullopt;
  const bool trains_all = traits_of(spec.task).trains_all_weights;
  const Bytes least = state_bytes(trains_all ? model.trained_parameters : model.parameters, spec);
  if (least <= limit) return std::nullopt;
  return Failure(Status::out_of_memory, "its {} {} in {}, over the {} of {}",
                 trains_all ? "weights, gradients and optimizer take" : "weights alone take",
                 format_bytes(least), spec.precision.name(),
                 spec.on_gpu() ? "GPU's memory" : "memory limit", format_bytes(limit));
}

std::optional<Failure> why_too_long(const Signature& model, const Case& spec) {
  const int prompt = spec.seq.value_or(0);
  const int generated = spec.new_tokens.value_or(0);
  const PromptFrame& frame = model.recipe.frame;
  if (spec.new_tokens && !frame.after.empty() && std::cmp_less_equal(prompt, frame.size())) {
    return unsupported("the chat template alone takes {} tokens; raise --seq", frame.size());
  }
  // A separate decoder starts afresh, from one token of its own.
  const int needed =
      model.family == Family::decoder ? prompt + generated : std::max(prompt, 1 + generated);
  if (!model.max_tokens || needed <= *model.max_tokens) return std::nullopt;
  return Failure(Status::too_long, "the model takes at most {} tokens{}", *model.max_tokens,
                 spec.new_tokens ? ", the new ones included" : "");
}

}  // namespace mlrace
