#include "explain/divergence.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

#include "agreement/compare_outputs.hpp"
#include "support/units.hpp"

namespace mlrace {
namespace {

// A NaN counts as this, which JSON can hold.
constexpr double kWorstError = 1e30;

// The tensors that a contender has shown, in the order in which it made them.
class ShownTensors {
 public:
  ShownTensors(const ModuleTree& tree, const Path& file, std::optional<Path> inputs)
      : tree_(tree), file_(file), inputs_(std::move(inputs)) {
    for (const std::string& name : names_in_order(file_))
      tensors_.emplace_back(tree.find(name), &file_.tensors().at(name));
  }

  // A graph does not say which of a module's tensors is its output, so it is the nearest of the
  // last few. One from a child that is nothing like it is taken to be another tensor.
  std::optional<double> error_from(const StoredTensor& expected, ModuleId module) {
    constexpr int kMostTried = 4;
    constexpr double kUnrelated = 0.5;
    std::optional<double> least;
    for (int tried = 0; const auto& [owner, info] : tensors_ | std::views::reverse) {
      const Shape& shape = expected.info.shape;
      const bool fits = info->elements == expected.info.elements &&
                        (info->shape.size() != shape.size() || info->shape == shape);
      if (!fits || !tree_.holds(module, owner)) continue;
      const double error = std::min(relative_error(expected, {file_, *info}, inputs_), kWorstError);
      if (owner == module || error < kUnrelated) least = std::min(error, least.value_or(error));
      if (++tried == kMostTried) break;
    }
    return least;
  }

 private:
  const ModuleTree& tree_;
  TensorFile file_;
  std::optional<Path> inputs_;
  std::vector<std::pair<ModuleId, const TensorInfo*>> tensors_;
};

}  // namespace

ModuleErrors::ModuleErrors(const ModuleTree& tree, const Path& reference, const Path& contender,
                           const std::optional<Path>& inputs)
    : tree_(tree), errors_(tree.size()) {
  TensorFile expected(reference);
  ShownTensors shown(tree, contender, inputs);
  for (ModuleId id = 0; id < tree.size(); ++id) {
    const auto found = expected.tensors().find(tree[id].work.path);
    if (found == expected.tensors().end()) continue;
    const StoredTensor output{expected, found->second};
    errors_[id] = shown.error_from(output, id);
    // An exporter folds a batch norm into the weights of the product before it.
    if (errors_[id] || tree[id].kind != PartKind::normalisation || !errors_[id - 1]) continue;
    if (const auto folded = shown.error_from(output, id - 1); folded && folded < errors_[id - 1])
      errors_[id - 1] = errors_[id] = folded;
  }
}

bool ModuleErrors::is_empty() const {
  return std::ranges::none_of(errors_, &std::optional<double>::has_value);
}

std::optional<ModuleError> ModuleErrors::first_over(double limit) const {
  const auto id = first_over(limit, ModuleTree::kRoot);
  return id ? std::optional(around(*id)) : std::nullopt;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the model's modules are nested.
std::optional<ModuleId> ModuleErrors::first_over(double limit, ModuleId within) const {
  const std::optional<double> error = errors_[within];
  if (error && *error <= limit) return std::nullopt;
  for (const ModuleId child : tree_.children_in_order(within)) {
    if (const auto found = first_over(limit, child)) return found;
  }
  return error ? std::optional(within) : std::nullopt;
}

// What comes before it is the outermost module that ended last before it began.
ModuleError ModuleErrors::around(ModuleId id) const {
  ModuleError error{.name = tree_.name(id), .after = errors_[id].value_or(0)};
  std::optional<ModuleId> previous;
  for (ModuleId other = 0; other < id; ++other) {
    const bool is_inner = previous && tree_.holds(*previous, other);
    if (errors_[other] && !tree_.holds(other, id) && !is_inner) previous = other;
  }
  if (previous) error.before = errors_[*previous].value_or(0);
  return error;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the model's modules are nested.
void ModuleErrors::add_layers(ModuleId within, std::vector<ModuleId>& layers) const {
  for (const auto& [word, child] : tree_[within].children) {
    const bool is_layer = parse_integer(word) || tree_[child].children.empty();
    if (is_layer && errors_[child]) {
      layers.push_back(child);
    } else {
      add_layers(child, layers);
    }
  }
}

std::vector<ModuleError> ModuleErrors::by_error_added() const {
  std::vector<ModuleId> layers;
  add_layers(ModuleTree::kRoot, layers);
  std::vector<ModuleError> errors;
  errors.reserve(layers.size());
  for (const ModuleId id : layers) errors.push_back(around(id));
  std::ranges::stable_sort(errors, std::greater(),
                           [](const ModuleError& one) { return one.after - one.before; });
  return errors;
}

}  // namespace mlrace
