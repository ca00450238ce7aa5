#pragma once

#include <map>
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
  /// For fp32 and each precision of the plan, one for each of its contenders.
  std::map<std::string, std::vector<Provided>> workers;
  std::optional<Provided> reference;  ///< PyTorch eager, where there is a model.
  std::map<std::string, Work> work;   ///< Of a forward step, by the description of its shape.
};

/// Gets models, environments and exported graphs ready, ahead of any timing.
class Provisioner {
 public:
  explicit Provisioner(const Workshop& workshop) : workshop_(workshop), pythons_(workshop) {}

  /// Throws InputError. It installs no framework, so that a bad model is reported early.
  Source fetch(const Model& model) { return fetch_model(model, workshop_, pythons_); }

  /// Needs no weights. Throws InputError and Failure.
  Signature inspect(const Model& model) {
    return read_signature(model, fetch(model), workshop_, pythons_);
  }

  /// A contender that cannot be set up becomes a Failure in the field. Throws InputError.
  Field provide(const Model& model, const Source& source);
  /// The same for the user's own code, with no model.
  Field provide() { return field_for(std::nullopt); }
  /// Adds the work of the case's step to the field, if it can be counted.
  void count(const Case& spec, Field& field);

 private:
  Field field_for(std::optional<Checkpoint> checkpoint);
  Provided try_worker(const Contender& contender, const std::optional<Checkpoint>& checkpoint,
                      const std::string& precision);
  WorkerSpec worker(const Contender& contender, const std::optional<Checkpoint>& checkpoint);
  void check_is_wanted(const Stack& stack, const std::optional<Checkpoint>& checkpoint) const;
  Path find_runtime(const Path& python, const Needs& needs, const NativeWorker& native);

  const Workshop& workshop_;
  Pythons pythons_;
};

}  // namespace mlrace
