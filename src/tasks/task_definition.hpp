#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agreement/comparator.hpp"
#include "domain/catalogue.hpp"
#include "domain/figures.hpp"

namespace mlrace {

class InputWriter;

/// A whole-number option that only some tasks take.
struct TaskParameter {
  std::string_view flag;
  std::string_view help;
  std::optional<int> Case::* member;
  int default_value = 1;
  int most = 1;
};

/// A part of a step that gets a verdict of its own.
struct StepPart {
  std::string_view name;
  /// The call as if it were only that part; empty if the worker did not time it.
  std::optional<Call> (*of)(const Call&);
};

/// The plain facts of a task.
struct TaskTraits {
  Task id;
  /// The task in the catalogue whose stacks run this one too, if its step is made of that one's.
  std::optional<Task> built_on;
  std::vector<TaskParameter> parameters;
  /// Whether --api has a choice to make. If not, each stack has one way to run the step.
  bool takes_api = true;
  /// Whether a step runs a head on top of the backbone.
  bool uses_head = false;
  /// Whether a step changes weights. Such a step can be shared by replicas, and no worker that has
  /// made one still holds the checkpoint.
  bool changes_weights = false;
  /// Whether every weight has a gradient and the optimizer's state beside it.
  bool trains_all_weights = false;
  /// Whether the inputs are a prompt, which is not padded, and whose continuation is the output.
  /// The quality of such a model is its perplexity on a text.
  bool takes_prompt = false;
  /// Whether a step is one forward pass, whose operations can be counted for the roofline.
  bool has_roofline = false;
  /// Whether `tune` can make a bundle that runs the step.
  bool can_ship = false;
  /// Whether a step runs the checkpoint's own head, whose answers can be judged on --data.
  bool runs_whole = false;
  /// Whether a step is a request to a server, and not a call of a worker.
  bool is_served = false;
};

/// All that sets one task apart: what its step takes, who can run it, what agreement means, and
/// which figures it yields. The defaults suit one forward pass.
class TaskDefinition {
 public:
  explicit TaskDefinition(TaskTraits traits) : traits_(std::move(traits)) {}
  virtual ~TaskDefinition() = default;

  [[nodiscard]] const TaskTraits& traits() const { return traits_; }

  // Each of these gives the reason why the task cannot be done, if it cannot.

  [[nodiscard]] virtual std::optional<std::string> refuses_precision(
      const Precision& /*precision*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual std::optional<std::string> refuses_model(const Signature& /*model*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual std::optional<std::string> refuses_stack(const Stack& /*stack*/,
                                                                 const Signature& /*model*/) const {
    return std::nullopt;
  }

  /// Adds what a step needs beyond the model's own inputs, such as labels.
  virtual void add_inputs(InputWriter& /*writer*/) const {}

  [[nodiscard]] virtual const Comparator& comparator() const { return tensor_comparator(); }

  /// What throughput counts, and how many of them one step does.
  [[nodiscard]] virtual std::string_view throughput_unit(const Case& /*spec*/) const {
    return figure::kThroughput.unit;
  }
  [[nodiscard]] virtual double items_per_step(const Case& spec) const { return spec.batch; }

  /// Works out the task's own figures from the timed calls. The result has its latency already.
  virtual void add_figures(Result& /*result*/, const Case& /*spec*/,
                           std::span<const Call> /*calls*/) const {}

  [[nodiscard]] virtual std::vector<StepPart> parts(const Case& /*spec*/) const { return {}; }

  /// The names of a step's phases in an explanation; none if it has only one. They are those of
  /// `parts`, or else of a profile's passes.
  [[nodiscard]] virtual Strings phases(const Case& spec) const {
    Strings names;
    for (const StepPart& part : parts(spec)) names.emplace_back(part.name);
    return names;
  }

  /// The task's columns of speed in a case's table.
  [[nodiscard]] virtual std::vector<FigureSpec> speed_figures(const Case& /*spec*/) const {
    return {figure::kThroughput};
  }
  /// Its other columns.
  [[nodiscard]] virtual std::vector<FigureSpec> other_figures() const { return {}; }

  /// A sentence under the verdict, if the contenders did not do quite the same work.
  [[nodiscard]] virtual std::optional<std::string> caveat(const CaseResult& /*outcome*/) const {
    return std::nullopt;
  }
  /// A few words within the verdict, if that matters even to a reader who sees nothing else.
  [[nodiscard]] virtual std::optional<std::string> doubt(const CaseResult& /*outcome*/) const {
    return std::nullopt;
  }

 private:
  TaskTraits traits_;
};

}  // namespace mlrace
