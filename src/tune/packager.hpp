#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "formats/manifest.hpp"
#include "run/prepared_model.hpp"
#include "tune/bundle_writer.hpp"
#include "tune/tuning.hpp"

namespace mlrace {

/// One kind of bundle: what the search may vary for it, what it holds besides the winner's graph,
/// and how it is checked. The defaults suit a bare graph that takes tensors.
class Packager {
 public:
  Packager() = default;
  Packager(const Packager&) = delete;
  Packager& operator=(const Packager&) = delete;
  virtual ~Packager() = default;

  /// Throws InputError if no such bundle comes of the plan, which has one case.
  virtual void check_plan(const Plan& plan, Goal goal) const;

  /// Throws InputError if none comes of the model, once that is read.
  virtual void check_model(const Signature& /*model*/, const Case& /*spec*/) const {}

  /// The stack's graphs and precisions, its default first.
  [[nodiscard]] virtual std::vector<Variation> starts(const Stack& /*stack*/,
                                                      const NativeWorker& native) const {
    return native.starts;
  }
  /// The start as such a bundle must run it. Empty if the user's options forbid that.
  [[nodiscard]] virtual std::optional<Contender> fit_start(Contender start,
                                                           const Stack& stack) const;
  [[nodiscard]] virtual std::vector<Variation> fallbacks(const NativeWorker& native) const {
    return native.fallbacks;
  }
  [[nodiscard]] virtual std::vector<Variation> tweaks(const NativeWorker& native) const {
    return native.tweaks;
  }
  /// Whether a lower precision's outputs are compared with the reference's. If they are not, only
  /// its runtime's outputs in fp32 show that it computes the same model.
  [[nodiscard]] virtual bool compares_reduced_outputs() const { return true; }

  /// The one that is to prepare the model and grade the candidates.
  [[nodiscard]] virtual std::shared_ptr<Workload> workload() const {
    return std::make_shared<Workload>();
  }
  /// After that workload has prepared the model, and before the search. Throws Error.
  virtual void prepare(const PreparedModel& /*model*/, const SetupContext& /*setup*/,
                       Tuning& /*tuning*/) {}
  virtual void add_files(const BundleParts& /*parts*/, const Path& /*folder*/,
                         Manifest& /*manifest*/) const {}
  /// Whether a bundle in fp32 is made before the search, and given to `check_rehearsal`. A model
  /// that no bundle can follow then costs no search, and the processors of one in fewer bits are
  /// known to give the library's answers.
  [[nodiscard]] virtual bool rehearses() const { return false; }
  /// Throws Failure.
  virtual void check_rehearsal(const Path& /*draft*/) const {}

  /// Some of the user's texts, to send to its server. Empty unless mlrace can race such a server.
  [[nodiscard]] virtual Strings texts_to_serve() const { return {}; }

  /// Holds the bundle in `draft` against the model's own library. Throws Failure.
  virtual void check_draft(const Path& /*draft*/, const BundleParts& /*parts*/,
                           const PreparedModel& /*model*/, const SetupContext& /*setup*/,
                           Tuning& /*tuning*/) const {}

 protected:
  static void require_data(const Plan& plan);
};

/// A new one for the task, from the table of packagers. Throws InputError if it has none.
std::unique_ptr<Packager> make_packager(const Task& task);

}  // namespace mlrace
