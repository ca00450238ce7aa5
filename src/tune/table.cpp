#include "tasks/table.hpp"

#include "tune/generator_packager.hpp"
#include "tune/pipeline_packager.hpp"

namespace mlrace {

std::unique_ptr<Packager> make_packager(const Task& task) {
  static const std::vector<std::pair<Task, std::unique_ptr<Packager> (*)()>> table{
      {forward_task().traits().id, make_forward_packager},
      {predict_task().traits().id, make_pipeline_packager},
      {generate_task().traits().id, make_generator_packager},
  };
  Strings names;
  for (const auto& [own, make] : table) {
    if (own == task) return make();
    names.push_back(own.name());
  }
  throw InputError("a bundle runs {}, not {}", enumerate(names, "or"), task.name());
}

}  // namespace mlrace
