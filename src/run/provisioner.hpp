#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "domain/failure.hpp"
#include "models/fetch.hpp"
#include "protocol/contender_client.hpp"
#include "run/encoded_data.hpp"
#include "run/passage.hpp"
#include "run/served_prompts.hpp"

namespace mlrace {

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
  std::shared_ptr<Passage> passage;             ///< For a language model that reads text.
  std::shared_ptr<const ServedPrompts> served;  ///< If any of its cases is served.
  /// The model's first layers, with workers in fp32 alone, if the whole may not fit in that.
  std::shared_ptr<const PreparedModel> shortened;

  /// Whether a race has found it too large for fp32, and judged its perplexity against fewer bits.
  [[nodiscard]] bool has_reduced_reference() const {
    return passage && passage->use.reference_precision;
  }
  /// The key of `workers`. Cases of one kind share a worker's environment and graph, whatever their
  /// shape.
  [[nodiscard]] std::string kind_of(const Case& spec) const;
  [[nodiscard]] const WorkerOrFailure& worker(const Case& spec, std::size_t contender) const {
    return workers.at(kind_of(spec)).at(contender);
  }
};

/// Gets models, environments and exported graphs ready, ahead of any timing.
class Provisioner {
 public:
  explicit Provisioner(const SetupContext& setup) : setup_(setup), pythons_(setup) {}

  /// Throws InputError. It installs no framework, so that a bad model is reported early.
  ModelFiles fetch(const Model& model) { return fetch_model(model, setup_, pythons_); }

  /// The same for the plan's data, which every model that is provided from now on then reads.
  const DataFiles& fetch(const DataSource& source) {
    return data_files_.emplace(fetch_data(source, setup_, pythons_));
  }

  /// A contender that cannot be set up becomes a Failure in the prepared model. Throws InputError.
  /// `once_read` may change the plan's cases, which decide what is set up.
  PreparedModel provide(const Model& model, const ModelFiles& files,
                        const std::function<void(const Signature&)>& once_read = {});
  /// The same for the user's own code, with no model.
  PreparedModel provide();
  /// Sets up one contender, which need not be in the plan. `spec` is the case as it runs it.
  WorkerOrFailure try_worker(const Contender& contender,
                             const std::optional<Checkpoint>& checkpoint, const Case& spec);
  /// Adds the work of the case's step to the prepared model, if it can be counted.
  void count(const Case& spec, PreparedModel& prepared);

 private:
  [[nodiscard]] std::map<std::string, Case> kinds_of(const PreparedModel& prepared,
                                                     const std::optional<std::string>& model) const;
  void add_data(PreparedModel& prepared, Checkpoint& checkpoint, const DataFiles& files);
  void add_workers(PreparedModel& prepared, const std::optional<std::string>& model);
  void add_reference(PreparedModel& prepared);
  void add_shortened(PreparedModel& prepared, Model model, const ModelFiles& files);
  WorkerSpec worker(const Contender& contender, const std::optional<Checkpoint>& checkpoint,
                    const Case& spec);
  void add_native_parts(WorkerSpec& worker, const Contender& contender, const PythonNeeds& needs,
                        const Checkpoint& checkpoint, const Case& spec);
  void check_is_wanted(const Contender& contender, const std::optional<Checkpoint>& checkpoint,
                       const Case& kind) const;

  const SetupContext& setup_;
  PythonPool pythons_;
  std::optional<DataFiles> data_files_;
  std::map<std::tuple<std::string, std::string, Path, StringMap, Task, std::string, std::string>,
           Failure>
      failed_exports_;
};

}  // namespace mlrace
