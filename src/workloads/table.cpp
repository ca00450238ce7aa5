#include <map>

#include "tasks/generate.hpp"
#include "tasks/predict.hpp"
#include "tasks/serve.hpp"
#include "workloads/generate/generate_workload.hpp"
#include "workloads/predict/predict_workload.hpp"
#include "workloads/serve/serve_workload.hpp"
#include "workloads/workload.hpp"

namespace mlrace {
namespace {

template <typename Kind>
std::shared_ptr<Workload> make_kind() {
  return std::make_shared<Kind>();
}

}  // namespace

std::shared_ptr<Workload> make_workload(const Task& task) {
  static const std::map<Task, std::shared_ptr<Workload> (*)()> table{
      {predict_task().traits().id, make_kind<PredictWorkload>},
      {generate_task().traits().id, make_kind<GenerateWorkload>},
      {serve_task().traits().id, make_kind<ServeWorkload>},
  };
  return table.contains(task) ? table.at(task)() : make_kind<Workload>();
}

}  // namespace mlrace
