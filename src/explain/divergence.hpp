#pragma once

#include <optional>
#include <vector>

#include "explain/module_tree.hpp"

namespace mlrace {

/// How far each module's output is from the reference's, where the contender shows it.
class ModuleErrors {
 public:
  /// The files are from `watch`, both on `inputs`. Throws Error.
  ModuleErrors(const ModuleTree& tree, const Path& reference, const Path& contender,
               const std::optional<Path>& inputs);

  [[nodiscard]] bool is_empty() const;

  /// The innermost module in which the error first passes `limit`. A module whose own output agrees
  /// is not looked into, since a runtime may compute its insides in another way.
  [[nodiscard]] std::optional<ModuleError> first_over(double limit) const;

  /// The repeated layers and the modules around them, those that add most error first.
  [[nodiscard]] std::vector<ModuleError> by_error_added() const;

 private:
  [[nodiscard]] std::optional<ModuleId> first_over(double limit, ModuleId within) const;
  [[nodiscard]] ModuleError around(ModuleId id) const;
  void add_layers(ModuleId within, std::vector<ModuleId>& layers) const;

  const ModuleTree& tree_;
  std::vector<std::optional<double>> errors_;  // By module.
};

}  // namespace mlrace
