#include "explain/module_tree.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "explain/kinds.hpp"

namespace mlrace {
namespace {

// The ONNX tracer repeats a list's name before each index, as in /blocks/blocks.3/blocks.3.0.
Strings scope_words(std::string scope) {
  std::ranges::replace_if(
      scope, [](char letter) { return contains(std::string_view("[]'()"), letter); }, '.');
  Strings words;
  for (const std::string& segment : split(scope, '/')) {
    const Strings own = split(segment, '.');
    std::size_t repeated = own.empty() ? 0 : std::min(own.size() - 1, words.size());
    while (!std::ranges::equal(std::span(own).first(repeated), std::span(words).last(repeated)))
      --repeated;
    std::ranges::copy(std::span(own).subspan(repeated), std::back_inserter(words));
  }
  return words;
}

// ONNX Runtime adds to the name of what it fuses, as in "fused /head/MatMul/MatMulAddFusion".
std::string before_fusion(std::string name) {
  constexpr std::string_view kPrefix = "fused ";
  if (name.starts_with(kPrefix)) name.erase(0, kPrefix.size());
  const std::size_t fusion = name.find("Fusion");
  return fusion == std::string::npos ? name : name.substr(0, name.rfind('/', fusion));
}

// An exporter names a node by its path, as in /model/stem/Conv. All paths then start with those of
// its wrappers, and a node without one is the runtime's own.
std::vector<Strings> paths_in(const CallProfile& profile) {
  std::vector<Strings> exported;
  std::vector<Strings> plain;
  for (const OperatorRun& run : profile.operators) {
    if (run.scopes.empty()) continue;
    const std::string scope = before_fusion(run.scopes.front());
    const std::size_t node = scope.rfind('/');
    (node == std::string::npos ? plain : exported).push_back(scope_words(scope.substr(0, node)));
  }
  if (exported.empty() || exported.size() < plain.size()) return plain;
  Strings shared = exported.front();
  for (const Strings& path : exported)
    shared.erase(std::ranges::mismatch(shared, path).in1, shared.end());
  for (Strings& path : exported) path.erase(path.begin(), path.begin() + std::ssize(shared));
  return exported;
}

}  // namespace

ModuleTree::ModuleTree(std::span<const ModuleWork> outline) {
  for (const ModuleWork& work : outline) {
    const ModuleId id = add(work.path);
    modules_[id].work = work;
  }
  for (Module& module : modules_) {
    if (!module.work.class_name.empty() && &module != modules_.data())
      module.kind = kind_of_module(module.work, !module.children.empty());
  }
}

ModuleId ModuleTree::add(const std::string& path) {
  ModuleId id = kRoot;
  for (const std::string& word : split(path, '.')) {
    const auto [child, is_new] = modules_[id].children.try_emplace(word, modules_.size());
    const ModuleId parent = std::exchange(id, child->second);
    if (!is_new) continue;
    const std::string prefix = parent == kRoot ? "" : modules_[parent].work.path + ".";
    modules_.push_back({.work = {.path = prefix + word}, .parent = parent});
  }
  return id;
}

std::string ModuleTree::name(ModuleId id) const {
  return id == kRoot ? Part::kRoot : modules_[id].work.path;
}

std::vector<ModuleId> ModuleTree::children_in_order(ModuleId id) const {
  std::vector<ModuleId> children;
  for (const auto& [word, child] : modules_[id].children) children.push_back(child);
  std::ranges::sort(children);
  return children;
}

bool ModuleTree::holds(ModuleId outer, ModuleId inner) const {
  while (inner > outer) inner = modules_[inner].parent;
  return inner == outer;
}

// A runtime numbers the later uses of a name, as in act_1.
std::optional<ModuleId> ModuleTree::child_named(ModuleId id, const std::string& word) const {
  const auto& children = modules_[id].children;
  auto found = children.find(word);
  const std::size_t stem = word.find_last_not_of("0123456789");
  if (found == children.end() && stem != std::string::npos && word[stem] == '_')
    found = children.find(word.substr(0, stem));
  return found == children.end() ? std::nullopt : std::optional(found->second);
}

// A wrapper may have the name of a module, so each start is tried. The match that gets furthest
// into the scope wins, and then the deepest.
ModuleId ModuleTree::find(const std::string& scope) const {
  const auto [known, is_new] = found_.try_emplace(scope, kRoot);
  if (!is_new) return known->second;
  const Strings words = scope_words(scope);
  std::pair<std::size_t, std::size_t> best;
  for (std::size_t start = 0; start < words.size(); ++start) {
    ModuleId id = kRoot;
    std::pair<std::size_t, std::size_t> reach;
    for (std::size_t at = start; at < words.size(); ++at) {
      const auto child = child_named(id, words[at]);
      if (!child) continue;
      id = *child;
      reach = {at, reach.second + 1};
    }
    // One word may match by chance, as an inner "pooler" or "layer_norm" does the root's.
    const bool is_by_chance = reach.second == 1 && best.second > 1;
    if (reach <= best || is_by_chance) continue;
    best = reach;
    known->second = id;
  }
  return known->second;
}

std::vector<ModuleWork> outline_from(std::span<const CallProfile> profiles) {
  std::vector<ModuleWork> outline;
  std::set<std::string> seen;
  for (const CallProfile& profile : profiles) {
    for (const Strings& words : paths_in(profile)) {
      const std::string path = join(words, ".");
      if (seen.insert(path).second) outline.push_back({.path = path});
    }
  }
  return outline;
}

}  // namespace mlrace
