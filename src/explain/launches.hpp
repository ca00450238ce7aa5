#pragma once

#include <memory>
#include <optional>
#include <string>

#include "machine/topology.hpp"
#include "provision/scratch.hpp"
#include "run/provisioner.hpp"

namespace mlrace {

/// A case that has been raced, with all that it takes to launch its contenders again.
struct RacedCase {
  const CaseResult& outcome;
  const PreparedModel& prepared;
  const SetupContext& setup;
  const Topology& topology;

  /// Both throw Failure if the contender cannot be set up any more.
  [[nodiscard]] const Contender& contender(const std::string& name) const;
  [[nodiscard]] const WorkerSpec& worker(const std::string& name) const;
  /// Null if the model has none, or it is not PyTorch.
  [[nodiscard]] const WorkerSpec* reference() const;
};

/// Workers on the inputs of one case, apart from those that were timed.
class Launches {
 public:
  /// Throws Failure.
  Launches(const RacedCase& raced, const Case& spec);
  Launches(const Launches&) = delete;
  Launches& operator=(const Launches&) = delete;
  ~Launches() = default;

  /// Not yet started. It has a profiler, whose files go below `folder`.
  std::unique_ptr<ProcessRunner> runner(const std::string& name, WorkerSpec worker,
                                        const Case& spec);
  /// The reference in fp32, running. Throws Failure.
  std::unique_ptr<ProcessRunner> start_reference(const WorkerSpec& reference);

  /// From now on, a step is only the first batch of the user's data, padded alike for all.
  void keep_first_batch();

  [[nodiscard]] const Path& folder() const { return scratch_.folder(); }
  [[nodiscard]] const std::optional<Path>& inputs() const { return resources_.inputs; }
  [[nodiscard]] std::size_t batches_a_step() const;
  /// The share of a step's positions that are padding.
  [[nodiscard]] double padding_share();

 private:
  Case spec_;
  Scratch scratch_;
  WorkerPool pool_;
  StartQueue starts_;
  CaseResources resources_;
  PythonPool pythons_;
  std::unique_ptr<WorkerCase> work_;
  int launched_ = 0;
};

}  // namespace mlrace
