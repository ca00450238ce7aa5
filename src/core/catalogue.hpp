#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/text.hpp"

namespace mlrace {

/// A set of Python packages that mlrace can install.
struct Environment {
  std::string name;
  Strings packages;
  Strings companions;    ///< Installed too, but under --pin at whichever versions fit.
  Strings excludes;      ///< Dependencies that mlrace has no use for.
  std::string python;    ///< The versions that it needs, if not the usual ones.
  Strings modules;       ///< What the user's own Python must have to stand in for it.
  std::string size;      ///< Roughly, on disk, for telling the user.
  std::string replaces;  ///< The Environment in whose place it runs `model_types`, if any.
  Strings model_types;
  /// What a GPU needs besides, by the major version of CUDA that it is built for.
  std::map<int, Strings> cuda;
  std::string variant;  ///< Such as "for CUDA 13", once those packages are among the companions.
};

/// What a job needs of Python.
struct Needs {
  std::string environment;  ///< The Environment that mlrace would use.
  Strings modules;          ///< What the user's own Python must have instead.
};

/// A graph format that a native runtime loads.
struct Export {
  std::string format;
  std::string file;  ///< The graph's name within the exported folder.
  Needs needs;
};

/// A C++ worker, and the library that it loads from its first needed module's folder.
struct NativeWorker {
  std::string executable;
  std::string library;  ///< The start of the library's relative path; its version follows.
  Export graph;
};

/// A framework in one execution mode.
struct Stack {
  std::string name;
  std::string description;
  Strings aliases;
  std::string adapter;
  std::string mode;
  std::optional<Needs> needs;  ///< Empty for the user's own code.
  std::optional<NativeWorker> native;
  Strings tasks;
  Strings precisions;
  Strings apis;
  Strings model_types;     ///< The architectures that it has; empty if not known beforehand.
  Strings generates_with;  ///< The families of model; empty for all.
  std::map<std::string, Strings> options;  ///< The keys of `--set`, with their values.
  Strings default_for;                     ///< The tasks in which it races without being named.
  Strings devices;
};

struct Catalogue {
  static constexpr std::string_view kScript = "script";
  static constexpr std::string_view kReference = "torch";

  std::vector<Stack> stacks;
  std::map<std::string, Environment> environments;
  Strings presets;
  std::map<std::string, std::string> preset_origins;  ///< The Hub ids of the trained models.
  std::map<std::string, Path> suites;

  /// The stack with this name or alias, in any letter case. Throws InputError.
  [[nodiscard]] const Stack& stack(std::string_view name) const;
  [[nodiscard]] Needs needs_of(const std::string& environment) const {
    return {environment, environments.at(environment).modules};
  }
  /// `needs`, or those of an older environment where the usual one has lost the architecture.
  [[nodiscard]] Needs for_model(const Needs& needs, const std::string& model_type) const;
};

}  // namespace mlrace
