#pragma once

#include <compare>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "explain/module_tree.hpp"

namespace mlrace {

/// What an operator's time is counted towards.
struct PartKey {
  /// In the order in which they run; none if the operator names no module.
  std::vector<ModuleId> modules;
  PartKind kind = PartKind::other;

  auto operator<=>(const PartKey&) const = default;
};

/// Divides a model into the parts that all contenders' operators fit. Modules that one contender
/// runs in a single operator are one part for all, so that no time is split by a guess.
class PartMap {
 public:
  /// `samples` holds a profile of each contender.
  PartMap(const ModuleTree& tree, std::span<const CallProfile> samples);

  [[nodiscard]] PartKey key_of(const OperatorRun& run) const;

  /// The part's name, and those that it is fused with. It has no figures yet.
  [[nodiscard]] Part describe(const PartKey& key) const;
  /// Those of its modules whose products are counted in this part.
  [[nodiscard]] std::vector<ModuleId> workers_in(const PartKey& key) const;

 private:
  using Modules = std::vector<ModuleId>;

  [[nodiscard]] PartKind kind_of(const OperatorRun& run) const;
  [[nodiscard]] Modules modules_of(const OperatorRun& run) const;
  void add_unnamed_product(PartKind kind, std::set<ModuleId>& named) const;
  [[nodiscard]] bool is_product(ModuleId id) const;
  [[nodiscard]] ModuleId main_of(const Modules& modules) const;

  const ModuleTree& tree_;
  std::map<ModuleId, Modules> groups_;             // For each module that is fused with others.
  mutable std::map<std::string, PartKind> kinds_;  // By the operator's name.
};

}  // namespace mlrace
