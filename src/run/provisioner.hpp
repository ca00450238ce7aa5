#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "domain/failure.hpp"
#include "models/fetch.hpp"
#include "protocol/contender_client.hpp"
#include "run/prepared_model.hpp"

namespace mlrace {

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
  /// `once_read` may change the plan's cases, which decide what is set up. A task that has no
  /// workload in `own` gets a new one.
  PreparedModel provide(const Model& model, const ModelFiles& files,
                        const std::function<void(const Signature&)>& once_read = {},
                        Workloads own = {});
  /// The same for the user's own code, with no model.
  PreparedModel provide();
  /// Sets up one contender, which need not be in the plan. `spec` is the case as it runs it.
  WorkerOrFailure try_worker(const Contender& contender,
                             const std::optional<Checkpoint>& checkpoint, const Case& spec);
  /// The same for several, side by side, each on the case as it runs it.
  std::vector<WorkerOrFailure> try_workers(const std::vector<Contender>& contenders,
                                           const std::optional<Checkpoint>& checkpoint,
                                           const std::function<Case(const Contender&)>& case_of);
  /// Adds the work of the case's step to the prepared model, if it can be counted.
  void count(const Case& spec, PreparedModel& prepared);

 private:
  [[nodiscard]] std::map<std::string, Case> kinds_of(const PreparedModel& prepared,
                                                     const std::optional<std::string>& model) const;
  void add_workloads(PreparedModel& prepared, const std::optional<std::string>& model) const;
  void prepare_workloads(PreparedModel& prepared);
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
  std::map<std::string, Failure> failed_exports_;
  Claims exporting_;
};

}  // namespace mlrace
