#pragma once

#include <string>
#include <string_view>

namespace mlrace {

/// What a step is. This is only the task's identity: all else about it is in `tasks/`, so that a
/// new task changes nothing here.
class Task {
 public:
  /// The task of a run that names none.
  Task() = default;

  /// For the edges, and for a task's own file.
  static Task named(std::string_view name) {
    Task task;
    task.name_ = name;
    return task;
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  auto operator<=>(const Task&) const = default;

 private:
  std::string name_ = "forward";
};

}  // namespace mlrace
