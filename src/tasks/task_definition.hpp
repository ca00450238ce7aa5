#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agreement/comparator.hpp"
#include "domain/catalogue.hpp"
#include "domain/figures.hpp"
#include "support/options.hpp"
#include "tasks/input_writer.hpp"

namespace mlrace {

/// A whole-number option that only some tasks take.
struct TaskParameter {
  std::string_view flag;
  std::string_view help;
  std::optional<int> Case::* member;
  int default_value = 1;
  int most = 1;
};

inline constexpr TaskParameter kTokensToGenerate{"new-tokens", "Tokens to generate (default: 32)",
                                                 &Case::new_tokens, 32, 1 << 24};

/// How much of a model a step runs.
enum class ModelPart {
  backbone,
  with_head,  ///< With a head that the task chooses.
  whole,      ///< With the checkpoint's own head, whose answers can be judged.
};

/// What a step needs of a model's files to make its inputs.
enum class Preprocessing { none, tokenizer, processor };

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
  /// The task that a finished graph must have been exported for, if not this one.
  std::optional<Task> graph_task;
  std::vector<TaskParameter> parameters;
  /// Of the options that only some tasks take, those that this one does.
  std::vector<OptionSpec> options;
  /// Whether --api has a choice to make. If not, each stack has one way to run the step.
  bool takes_api = true;
  ModelPart part = ModelPart::backbone;
  /// Whether a step changes weights. Such a step can be shared by replicas, and no worker that has
  /// made one still holds the checkpoint.
  bool changes_weights = false;
  /// Whether every weight has a gradient and the optimizer's state beside it.
  bool trains_all_weights = false;
  /// Whether a step is one forward pass, whose operations can be counted for the roofline.
  bool has_roofline = false;
  /// Whether the examples of --data keep their own lengths, unless there is a --seq.
  bool keeps_lengths = false;
};

/// All that sets one task apart: what its step takes, who can run it, what agreement means, and
/// which figures it yields. The defaults suit one forward pass.
class TaskDefinition {
 public:
  explicit TaskDefinition(TaskTraits traits) : traits_(std::move(traits)) {}
  virtual ~TaskDefinition() = default;

  [[nodiscard]] const TaskTraits& traits() const { return traits_; }
  [[nodiscard]] bool takes(const OptionSpec& option) const {
    return contains(traits_.options, option);
  }

  // Planning. These throw InputError.

  /// Whether the options ask for this task without naming it.
  [[nodiscard]] virtual bool is_implied_by(const Options& /*options*/) const { return false; }
  /// The steps that the task's own options make of `step`.
  [[nodiscard]] virtual std::vector<Case> plan_steps(const Case& step,
                                                     const Options& /*options*/) const {
    return {step};
  }
  /// Sets the task's rules in a plan that has it, and checks that the other options go with them.
  virtual void plan_rules(Plan& plan, const Options& options) const;
  /// Whether --precision any should offer one that can run.
  [[nodiscard]] virtual bool gains_from(const Precision& /*precision*/) const { return true; }
  [[nodiscard]] virtual Preprocessing preprocessing(const Model& /*model*/,
                                                    const Plan& /*plan*/) const {
    return Preprocessing::none;
  }
  /// Whether the stack is of the kind that takes the task's steps: a worker, or a server.
  [[nodiscard]] virtual bool is_for(const Stack& stack) const { return !stack.server; }

  // Each of these gives the reason why the task cannot be done, if it cannot.

  [[nodiscard]] virtual std::optional<std::string> refuses_case(const Stack& /*stack*/,
                                                                const Case& /*spec*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual std::optional<std::string> refuses_model(const Signature& /*model*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual std::optional<std::string> refuses_stack(const Stack& /*stack*/,
                                                                 const Signature& /*model*/) const {
    return std::nullopt;
  }

  /// The inputs that a step feeds, of those that mlrace makes by their names.
  [[nodiscard]] virtual Strings named_inputs(const InputRecipe& recipe) const {
    return recipe.names;
  }
  /// Those that the model's library has described.
  [[nodiscard]] virtual std::span<const DescribedInput> described_inputs(
      const InputRecipe& recipe) const;
  /// The text of a step. Empty for seeded tokens.
  [[nodiscard]] virtual TokenBatch text(const InputRecipe& recipe, std::size_t rows,
                                        std::size_t length) const;

  /// Adds what a step needs beyond the model's own inputs, such as labels.
  virtual void add_inputs(InputWriter& /*writer*/) const {}

  [[nodiscard]] virtual const Comparator& comparator() const { return tensor_comparator(); }

  /// What throughput counts, and how many of them one step does.
  [[nodiscard]] virtual std::string_view throughput_unit(const Case& /*spec*/) const {
    return figure::kThroughput.unit;
  }
  [[nodiscard]] virtual double items_per_step(const Case& spec) const { return spec.batch; }
  /// The useful samples, or generated tokens, in a second: what a price buys.
  [[nodiscard]] virtual Figure items_per_s(const Result& result, const Case& /*spec*/) const {
    return result.throughput.value;
  }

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
  /// Its other columns. One without a getter is also a column of the CSV.
  [[nodiscard]] virtual std::vector<FigureSpec> other_figures() const { return {}; }

  /// A sentence under the verdict, if the contenders did not do quite the same work.
  [[nodiscard]] virtual std::optional<std::string> caveat(const CaseResult& /*outcome*/) const {
    return std::nullopt;
  }
  /// A few words within the verdict, if that matters even to a reader who sees nothing else.
  [[nodiscard]] virtual std::optional<std::string> doubt(const CaseResult& /*outcome*/) const {
    return std::nullopt;
  }

  /// The flags with which `tune` makes a bundle for this case; empty if it cannot.
  [[nodiscard]] virtual std::optional<std::string> tune_flags(const CaseResult& /*outcome*/,
                                                              const Plan& /*plan*/) const {
    return std::nullopt;
  }

 private:
  TaskTraits traits_;
};

}  // namespace mlrace
