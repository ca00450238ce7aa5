#include "tune/packager.hpp"

namespace mlrace {

void Packager::check_plan(const Plan& plan, Goal goal) const {
  if (goal != Goal::latency) require_data(plan);
}

void Packager::require_data(const Plan& plan) {
  if (!plan.data)
    throw InputError("a whole model is tuned and checked on your examples; add --data");
}

// Where one scale serves a whole batch, an answer would depend on its neighbours, so each row runs
// alone.
std::optional<Contender> Packager::fit_start(Contender start, const Stack& stack) const {
  if (start.precision != Precision::int8 || stack.quantization.mixes_rows.empty()) return start;
  const auto method = start.options.find("int8");
  if (!contains(stack.quantization.mixes_rows,
                method == start.options.end() ? stack.options.at("int8").front() : method->second))
    return start;
  if (start.options.try_emplace("split", "1").first->second != "1") return std::nullopt;
  return start;
}

}  // namespace mlrace
