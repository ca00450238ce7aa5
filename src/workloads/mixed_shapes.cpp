#include "workloads/mixed_shapes.hpp"

#include <algorithm>

#include "domain/failure.hpp"

namespace mlrace {

bool keeps_lengths(const Plan& plan, const Checkpoint& checkpoint) {
  return plan.data && std::ranges::any_of(plan.cases_of(checkpoint.name),
                                          [](const Case& one) { return !one.seq; });
}

void fit_to_mixed_shapes(WorkerSpec& worker, const Stack& stack, bool pads_exactly) {
  const Compilation& compilation = stack.compilation;
  worker.first_calls.needs_buckets =
      compilation.needs_buckets &&
      std::ranges::none_of(compilation.any_shape,
                           [&](const auto& option) { return contains(worker.options, option); });
  for (const auto& [key, value] : compilation.for_mixed_shapes) {
    if (worker.options.emplace(key, value).first->second != value)
      worker.first_calls.needs_buckets = true;
  }
  if (!worker.first_calls.needs_buckets) return;
  if (!pads_exactly) {
    throw Failure(Status::unsupported,
                  "{} compiles anew for each shape, and padding would change this model's answers",
                  stack.name);
  }
  if (stack.native) worker.options["buckets"] = "true";
}

}  // namespace mlrace
