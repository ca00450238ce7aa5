#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "protocol/contender_client.hpp"
#include "provision/checkpoint.hpp"

namespace mlrace {

/// A worker that is ready to launch, or the reason why there is none.
using Provided = std::variant<WorkerSpec, Failure>;

/// All that the races on one model need.
struct Field {
  std::optional<Checkpoint> checkpoint;
  std::vector<Provided> workers;      ///< One for each of the plan's contenders.
  std::optional<Provided> reference;  ///< PyTorch eager, where there is a model.
};

/// Why the stack cannot run the case on any model, if it cannot.
std::optional<Failure> objection(const Stack& stack, const Case& spec);

/// Gets models, environments and exported graphs ready, ahead of any timing.
class Provisioner {
 public:
  explicit Provisioner(const Workshop& workshop) : workshop_(workshop), pythons_(workshop) {}

  /// Throws InputError. It installs no framework, so that a bad model is reported early.
  Source fetch(const Model& model) { return fetch_model(model, workshop_, pythons_); }

  /// A contender that cannot be set up becomes a Failure in the field. Throws InputError.
  Field provide(const Model& model, const Source& source);
  /// The same for the user's own code, with no model.
  Field provide() { return field_for(std::nullopt); }

 private:
  Field field_for(std::optional<Checkpoint> checkpoint);
  Provided try_worker(const Contender& contender, const std::optional<Checkpoint>& checkpoint);
  WorkerSpec worker(const Contender& contender, const std::optional<Checkpoint>& checkpoint);
  void check_is_wanted(const Stack& stack, const std::optional<Checkpoint>& checkpoint) const;
  Path find_runtime(const Path& python, const Needs& needs, const NativeWorker& native);
  Path export_graph(const Export& graph, const Checkpoint& checkpoint);

  const Workshop& workshop_;
  Pythons pythons_;
};

}  // namespace mlrace
