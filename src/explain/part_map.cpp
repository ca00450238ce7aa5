#include "explain/part_map.hpp"

#include <algorithm>
#include <functional>

#include "explain/kinds.hpp"

namespace mlrace {

// The slowest fused operators choose first. Joining all that overlap would let a compiler's
// fusions chain the whole model into one part.
PartMap::PartMap(const ModuleTree& tree, std::span<const CallProfile> samples) : tree_(tree) {
  std::map<Modules, std::chrono::nanoseconds> times;
  for (const CallProfile& profile : samples) {
    for (const OperatorRun& run : profile.operators) {
      const Modules modules = modules_of(run);
      // What several products merely share, such as a mask, does not make them one.
      const bool is_shared =
          !multiplies(kind_of(run)) && !modules.empty() && is_product(modules[0]);
      if (modules.size() > 1 && !is_shared) times[modules] += run.time;
    }
  }
  std::vector<Modules> fused;
  fused.reserve(times.size());
  for (const auto& [modules, time] : times) fused.push_back(modules);
  std::ranges::stable_sort(fused, std::greater(), [&](const Modules& one) { return times[one]; });
  for (const Modules& modules : fused) {
    // One that takes in whole groups and more takes their place.
    const bool fits = std::ranges::all_of(modules, [&](ModuleId id) {
      return !groups_.contains(id) || std::ranges::includes(modules, groups_.at(id));
    });
    if (!fits) continue;
    for (const ModuleId id : modules) groups_[id] = modules;
  }
}

PartKind PartMap::kind_of(const OperatorRun& run) const {
  const auto [known, is_new] = kinds_.try_emplace(run.name);
  if (is_new) known->second = kind_of_operator(run.name);
  return known->second;
}

bool PartMap::is_product(ModuleId id) const {
  return multiplies(tree_[id].kind.value_or(PartKind::other));
}

PartMap::Modules PartMap::modules_of(const OperatorRun& run) const {
  if (run.pass == Pass::optimizer) return {};
  std::set<ModuleId> named;
  for (const std::string& scope : run.scopes) named.insert(tree_.find(scope));
  const PartKind kind = kind_of(run);
  add_unnamed_product(kind, named);
  // A block's own addition goes with the child that it is fused with.
  Modules modules;
  for (const ModuleId id : named) {
    const auto is_within = [&](ModuleId other) { return other != id && tree_.holds(id, other); };
    if (tree_[id].kind || std::ranges::none_of(named, is_within)) modules.push_back(id);
  }
  // So does a product's bias, or else every norm would count as a product.
  const auto is_product = std::bind_front(&PartMap::is_product, this);
  if (!multiplies(kind) && !std::ranges::all_of(modules, is_product))
    std::erase_if(modules, is_product);
  // Any scope names the root, so only its own products are taken to be from there.
  if (!multiplies(kind) || tree_[ModuleTree::kRoot].work.flops == 0)
    std::erase(modules, ModuleTree::kRoot);
  return modules;
}

// ONNX Runtime names a fused product after the last module that it took in. It then spans those
// since the product's own.
void PartMap::add_unnamed_product(PartKind kind, std::set<ModuleId>& named) const {
  constexpr std::size_t kMostFused = 4;
  if (kind == PartKind::attention || !multiplies(kind) || named.size() != 1) return;
  const ModuleId last = *named.begin();
  if (!tree_[last].kind || is_product(last)) return;
  std::set<ModuleId> span{last};
  for (ModuleId id = last - 1; id > ModuleTree::kRoot && span.size() < kMostFused; --id) {
    if (!tree_[id].children.empty()) continue;
    span.insert(id);
    if (!is_product(id)) continue;
    if (tree_[id].kind == kind) named = span;
    return;
  }
}

ModuleId PartMap::main_of(const Modules& modules) const {
  return std::ranges::min(modules, {}, [&](ModuleId id) {
    return tree_[id].kind.value_or(PartKind::between_operators);
  });
}

PartKey PartMap::key_of(const OperatorRun& run) const {
  Modules modules = modules_of(run);
  if (modules.empty()) return {{}, kind_of(run)};
  const auto group = groups_.find(modules.front());
  if (group != groups_.end() && std::ranges::includes(group->second, modules))
    modules = group->second;
  return {modules, tree_[main_of(modules)].kind.value_or(kind_of(run))};
}

Part PartMap::describe(const PartKey& key) const {
  Part part{.name = Part::kNotMapped, .kind = key.kind};
  if (key.modules.empty()) return part;
  const ModuleId main = main_of(key.modules);
  part.name = tree_.name(main);
  for (const ModuleId id : key.modules) {
    if (id != main) part.fused_with.push_back(tree_.name(id));
  }
  return part;
}

// An operator that overlaps a group has a part of its own, and the group keeps the work.
std::vector<ModuleId> PartMap::workers_in(const PartKey& key) const {
  if (!multiplies(key.kind) || key.modules.empty()) return {};
  const auto group = groups_.find(key.modules.front());
  const bool is_whole =
      group == groups_.end() ? key.modules.size() == 1 : group->second == key.modules;
  return is_whole ? key.modules : Modules();
}

}  // namespace mlrace
