#include <fmt/format.h>

#include "tasks/table.hpp"

namespace mlrace {
namespace {

class ForwardTask final : public TaskDefinition {
 public:
  ForwardTask() : TaskDefinition({.id = Task::named("forward"), .has_roofline = true}) {}

  [[nodiscard]] std::optional<std::string> tune_flags(const CaseResult& outcome,
                                                      const Plan& /*plan*/) const override {
    const Case& spec = outcome.spec;
    return fmt::format("--batch {}{}", spec.batch,
                       spec.seq ? fmt::format(" --seq {}", *spec.seq) : "");
  }
};

}  // namespace

const TaskDefinition& forward_task() {
  static const ForwardTask task;
  return task;
}

}  // namespace mlrace
