#include "tasks/forward.hpp"

#include "domain/task.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {

const TaskDefinition& forward_task() {
  static const TaskDefinition task(
      {.id = Task::named("forward"), .has_roofline = true, .can_ship = true});
  return task;
}

}  // namespace mlrace
