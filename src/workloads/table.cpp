#include "tasks/table.hpp"

#include "workloads/workload.hpp"

namespace mlrace {

std::shared_ptr<Workload> tensor_workload() { return std::make_shared<Workload>(); }

std::shared_ptr<Workload> make_workload(const Task& task) {
// NOLINTNEXTLINE(cppcoreguidelines-macro-usage)
#define MLRACE_TASK(name, workload) \
  if (task == name##_task().traits().id) return workload();
#include "workloads/tasks.def"
#undef MLRACE_TASK
  return tensor_workload();
}

}  // namespace mlrace
