#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "domain/checkpoint.hpp"
#include "models/footprint.hpp"
#include "provision/python_pool.hpp"

namespace mlrace {

class ModelSource;

/// A model's files as published, on this machine.
struct ModelFiles {
  const ModelSource* source = nullptr;  ///< That which reads them.
  Path main;                            ///< The config, or the file that is the model.
  std::optional<Path> folder;           ///< Empty for a preset, a bare config or a single file.
  std::string revision;                 ///< A Hub commit, or a digest of the local files.
  Strings needed;                       ///< Those in `folder` that the run needs.
};

/// What a source is given to get one model ready.
struct ModelJob {
  const Model& model;
  const ModelFiles& files;
  const SetupContext& setup;
  PythonPool& pythons;
};

/// What a dry run can tell of a model, with no framework installed.
struct ModelOutline {
  std::string model_type;
  PythonNeeds needs;  ///< To get it ready.
  /// Gives nothing if the size cannot be worked out from the config.
  std::function<std::optional<Footprint>(const Case&)> footprint;
};

/// The plain facts of a model source.
struct SourceTraits {
  std::string_view name;
  /// Whether its models arrive exported, so that they cannot be reshaped, converted or tuned.
  bool is_finished_graph = false;
  /// Whether the user may list a model's inputs with --feed, and --inputs holds tensors, not texts.
  bool takes_feed = false;
  /// Whether mlrace traces its models itself, and so can leave work out of their graphs.
  bool is_traced = true;
};

/// One kind of model: how to recognise it, which files it needs, what it takes as input, and how it
/// becomes the one checkpoint that every stack loads. Whatever is at fault in a model, a member
/// throws InputError.
class ModelSource {
 public:
  explicit ModelSource(SourceTraits traits) : traits_(traits) {}
  virtual ~ModelSource() = default;

  [[nodiscard]] const SourceTraits& traits() const { return traits_; }

  // A source claims its models in any of three ways.

  /// Whether this local path is a model all by itself.
  [[nodiscard]] virtual bool claims_path(const Path& /*path*/) const { return false; }
  /// Whether a folder or a Hub repository with these files holds one of its models.
  [[nodiscard]] virtual bool claims_files(const Strings& /*names*/) const { return false; }
  /// Whether it takes over a model of this type from the source that claimed its files.
  [[nodiscard]] virtual bool claims_type(const std::string& /*model_type*/) const { return false; }

  // Planning asks these only of a source that claimed a path, as it reads no model.

  /// The source that takes the model over in a run on the user's data.
  [[nodiscard]] virtual const ModelSource& with_data(const Model& /*model*/) const { return *this; }
  /// The task of a run that names none.
  [[nodiscard]] virtual Task default_task(const Model& /*model*/) const { return {}; }
  /// Whether the stack races without being named; empty leaves that to the catalogue.
  [[nodiscard]] virtual std::optional<bool> races_by_default(const Stack& /*stack*/,
                                                             const Model& /*model*/) const {
    return std::nullopt;
  }

  /// The files that belong to a claimed path, by their names in its folder. A change to any of
  /// them makes it another revision.
  [[nodiscard]] virtual Strings files_at(const Path& path) const { return {path.filename()}; }
  /// Those of a folder's or a repository's `names` that the run needs, the main one first.
  [[nodiscard]] virtual Strings needed_files(const Model& /*model*/, const Strings& names,
                                             const SetupContext& /*setup*/) const {
    return names;
  }
  /// False if `names` are known to hold no weights.
  [[nodiscard]] virtual bool has_weights(const Strings& /*names*/) const { return true; }
  /// The architecture that the main file names, if it names one.
  [[nodiscard]] virtual std::string model_type(const Path& /*main*/) const { return ""; }
  /// Finds what faults it can before any framework is installed.
  virtual void check(const ModelJob& /*job*/) const {}

  /// Needs only the configs. Empty if nothing can be told without a runtime.
  [[nodiscard]] virtual std::optional<ModelOutline> outline(const ModelJob& /*job*/) const {
    return std::nullopt;
  }
  /// Needs no weights. Throws Failure if no stack could run the model.
  [[nodiscard]] virtual Signature signature(const ModelJob& job) const = 0;
  /// Throws Failure likewise.
  [[nodiscard]] virtual Checkpoint prepare(const ModelJob& job) const = 0;

 private:
  SourceTraits traits_;
};

}  // namespace mlrace
