#include <set>

#include <fmt/format.h>

#include "agreement/compare_training.hpp"
#include "domain/figures.hpp"
#include "domain/signature.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"
#include "tasks/task_definition.hpp"
#include "workloads/tensors/train_task.hpp"

namespace mlrace {
namespace {

constexpr TaskParameter kAdapterRank{"rank", "Rank of the LoRA adapters (default: 4)", &Case::rank,
                                     4, 4096};

Figure trainable_parameters(const Result& result) {
  return setting_of(result.effective, setting::kTrainableParameters);
}

// How many parameters a contender trains, and on which layers.
using Adapters = std::pair<std::int64_t, std::string>;

std::map<Adapters, Strings> contenders_by_adapters(const CaseResult& outcome) {
  std::map<Adapters, Strings> contenders;
  for (const Result& result : outcome.results) {
    const auto count = setting_of(result.effective, setting::kTrainableParameters);
    if (result.status != Status::ok || !count) continue;
    const auto layers = setting_of(result.effective, setting::kLoraLayers);
    contenders[{*count, layers.value_or("its own layers")}].push_back(result.name);
  }
  return contenders;
}

class LoraTask final : public TrainingTask {
 public:
  LoraTask()
      : TrainingTask({.id = Task::named("lora"),
                      .parameters = {kAdapterRank},
                      .options = {option::kData},
                      .part = ModelPart::with_head,
                      .changes_weights = true,
                      .keeps_lengths = true}) {}

  [[nodiscard]] std::optional<std::string> refuses_model(const Signature& model) const override {
    if (model.takes_lora) return TrainingTask::refuses_model(model);
    return fmt::format("{} has no query and value layers to adapt", model.model_type);
  }

  [[nodiscard]] const Comparator& comparator() const override { return adapter_comparator(); }

  [[nodiscard]] std::vector<FigureSpec> other_figures() const override {
    return {{setting::kTrainableParameters.name,
             trainable_parameters,
             "trainable",
             "",
             {"", format_whole}}};
  }

  [[nodiscard]] std::optional<std::string> caveat(const CaseResult& outcome) const override {
    Strings parts;
    for (const auto& [adapters, names] : contenders_by_adapters(outcome)) {
      parts.push_back(
          fmt::format("{} in {}, on {}", adapters.first, enumerate(names), adapters.second));
    }
    if (parts.size() < 2) return std::nullopt;
    return fmt::format("Not like for like: the trainable parameters are {}.", join(parts, "; "));
  }

  [[nodiscard]] std::optional<std::string> doubt(const CaseResult& outcome) const override {
    std::set<std::int64_t> counts;
    for (const auto& [adapters, names] : contenders_by_adapters(outcome))
      counts.insert(adapters.first);
    if (counts.size() < 2) return std::nullopt;
    return "with unequal trainable parameters";
  }
};

}  // namespace

const TaskDefinition& lora_task() {
  static const LoraTask task;
  return task;
}

}  // namespace mlrace
