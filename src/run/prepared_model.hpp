#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "domain/failure.hpp"
#include "protocol/contender_client.hpp"
#include "quality/scorer.hpp"
#include "run/encoded_data.hpp"
#include "run/passage.hpp"
#include "run/reference_store.hpp"
#include "run/served_prompts.hpp"

namespace mlrace {

/// What the races on the user's data have found out in one shape, for later cases and stages.
struct DataGrades {
  std::optional<Answers> reference;
  std::map<std::string, Quality> grades;  ///< By device, precision and contender.
};

/// A worker that is ready to launch, or the reason why there is none.
using WorkerOrFailure = std::variant<WorkerSpec, Failure>;

/// All that the races on one model need.
struct PreparedModel {
  std::optional<Checkpoint> checkpoint;
  /// By the kind of case, one for each of the plan's contenders. Each kind is there in fp32 too.
  std::map<std::string, std::vector<WorkerOrFailure>> workers;
  std::optional<WorkerOrFailure> reference;  ///< PyTorch eager, where there is a checkpoint.
  std::map<std::string, Work> work;  ///< Of a forward step, by the description of its shape.
  /// The user's data, by the cases' sequence length.
  std::map<std::optional<int>, std::shared_ptr<const EncodedData>> data;
  /// A search may time fewer batches of it than usual, and need not grade the same graph twice.
  std::optional<std::size_t> most_batches;
  bool grades = true;
  /// How many a search may grade in all. Otherwise, those of the race are all there are.
  std::optional<std::size_t> candidates;
  std::shared_ptr<Passage> passage;             ///< For a language model that reads text.
  std::shared_ptr<const ServedPrompts> served;  ///< If any of its cases is served.
  /// The model's first layers, with workers in fp32 alone, for the stacks that are checked on them.
  std::shared_ptr<const PreparedModel> shortened;
  std::shared_ptr<ReferenceStore> references;  ///< There if `reference` is a worker.
  /// By shape.
  std::shared_ptr<std::map<std::string, DataGrades>> data_grades =
      std::make_shared<std::map<std::string, DataGrades>>();

  /// The key of `workers`. Cases of one kind share a worker's environment and graph, whatever their
  /// shape.
  [[nodiscard]] std::string kind_of(const Case& spec) const;
  [[nodiscard]] const WorkerOrFailure& worker(const Case& spec, std::size_t contender) const {
    return workers.at(kind_of(spec)).at(contender);
  }
};

}  // namespace mlrace
