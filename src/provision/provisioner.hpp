#pragma once

#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "domain/failure.hpp"
#include "protocol/contender_client.hpp"
#include "provision/checkpoint.hpp"

namespace mlrace {

/// A worker that is ready to launch, or the reason why there is none.
using Provided = std::variant<WorkerSpec, Failure>;

/// All that the races on one model need.
struct Field {
  std::optional<Checkpoint> checkpoint;
  /// By the kind of case, one for each of the plan's contenders. Each kind is there in fp32 too.
  std::map<std::string, std::vector<Provided>> workers;
  std::optional<Provided> reference;  ///< PyTorch eager, where there is a checkpoint.
  std::map<std::string, Work> work;   ///< Of a forward step, by the description of its shape.

  /// What a worker depends on: not the shape.
  [[nodiscard]] std::string kind_of(const Case& spec) const;
  [[nodiscard]] const Provided& worker(const Case& spec, std::size_t contender) const {
    return workers.at(kind_of(spec)).at(contender);
  }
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
  Field provide();
  /// Adds the work of the case's step to the field, if it can be counted.
  void count(const Case& spec, Field& field);

 private:
  [[nodiscard]] std::map<std::string, Case> kinds_of(const Field& field,
                                                     const std::optional<std::string>& model) const;
  void add_workers(Field& field, const std::optional<std::string>& model);
  Provided try_worker(const Contender& contender, const std::optional<Checkpoint>& checkpoint,
                      const Case& spec);
  WorkerSpec worker(const Contender& contender, const std::optional<Checkpoint>& checkpoint,
                    const Case& spec);
  void check_is_wanted(const Stack& stack, const std::optional<Checkpoint>& checkpoint,
                       const Case& kind) const;

  const Workshop& workshop_;
  Pythons pythons_;
};

}  // namespace mlrace
