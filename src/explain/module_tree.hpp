#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "domain/explanation.hpp"
#include "protocol/profile.hpp"

namespace mlrace {

/// A module's place in its tree. They are numbered in the order in which they first run.
using ModuleId = std::size_t;

/// The reference model's modules, and the way from each runtime's names to them.
class ModuleTree {
 public:
  static constexpr ModuleId kRoot = 0;

  struct Module {
    ModuleWork work;
    ModuleId parent = kRoot;
    std::map<std::string, ModuleId> children;  ///< By the last word of their paths.
    std::optional<PartKind> kind;
  };

  /// `outline` may leave out the modules that only hold others.
  explicit ModuleTree(std::span<const ModuleWork> outline);

  [[nodiscard]] const Module& operator[](ModuleId id) const { return modules_[id]; }
  [[nodiscard]] std::size_t size() const { return modules_.size(); }
  [[nodiscard]] std::string name(ModuleId id) const;
  [[nodiscard]] std::vector<ModuleId> children_in_order(ModuleId id) const;
  /// True of a module and itself, too.
  [[nodiscard]] bool holds(ModuleId outer, ModuleId inner) const;

  /// The module that a scope such as "/model/layer.0/dense/MatMul" names, or else the root. Words
  /// that name no module are passed over, since runtimes add wrappers and operators of their own.
  [[nodiscard]] ModuleId find(const std::string& scope) const;

 private:
  ModuleId add(const std::string& path);
  [[nodiscard]] std::optional<ModuleId> child_named(ModuleId id, const std::string& word) const;

  std::vector<Module> modules_{1};
  mutable std::map<std::string, ModuleId> found_;
};

/// For a model without a reference, such as a graph file: a module for each of these scopes.
std::vector<ModuleWork> outline_from(std::span<const CallProfile> profiles);

}  // namespace mlrace
