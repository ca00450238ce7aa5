#include "analysis/counterparts.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "domain/case.hpp"
#include "domain/catalogue.hpp"
#include "domain/describe.hpp"
#include "domain/device.hpp"
#include "domain/json.hpp"
#include "domain/precision.hpp"

namespace mlrace {
namespace {

template <typename Item>
using Key = std::function<std::string(const Item&)>;

// Pairs by each key in turn, where it singles out one of those still unpaired on both sides.
template <typename Item>
auto pair_up(std::vector<const Item*> before, const std::vector<const Item*>& after,
             const std::vector<Key<Item>>& keys) {
  std::map<const Item*, const Item*> earlier_of;
  for (const Key<Item>& key : keys) {
    std::map<std::string, std::pair<std::vector<const Item*>, std::vector<const Item*>>> groups;
    for (const Item* item : before) groups[key(*item)].first.push_back(item);
    for (const Item* item : after) {
      if (!earlier_of.contains(item)) groups[key(*item)].second.push_back(item);
    }
    before.clear();
    for (const auto& [name, group] : groups) {
      if (group.first.size() == 1 && group.second.size() == 1) {
        earlier_of[group.second.front()] = group.first.front();
      } else {
        before.insert(before.end(), group.first.begin(), group.first.end());
      }
    }
  }
  std::vector<std::pair<const Item*, const Item*>> pairs;
  for (const Item* item : after) {
    if (earlier_of.contains(item)) pairs.emplace_back(earlier_of.at(item), item);
  }
  return pairs;
}

// "owner/name@revision" or "folder/name/config.json" as "name".
std::string short_name(const std::string& model) {
  Strings parts = split(model.substr(0, model.rfind('@')), '/');
  if (parts.size() > 1 && parts.back() == "config.json") parts.pop_back();
  return parts.empty() ? model : lowercase(parts.back());
}

std::vector<const CaseResult*> outcomes_of(const Run& run) {
  std::vector<const CaseResult*> outcomes;
  outcomes.reserve(run.cases.size());
  for (const auto& [position, outcome] : run.cases) outcomes.push_back(&outcome);
  return outcomes;
}

std::vector<const Result*> results_of(const CaseResult& outcome) {
  std::vector<const Result*> results;
  results.reserve(outcome.results.size());
  for (const Result& result : outcome.results) results.push_back(&result);
  return results;
}

}  // namespace

// Not by host: a CI service gives every job another, and a shared run has none.
Strings machine_labels(std::span<const Run> runs) {
  std::map<std::string, std::set<std::string>> systems;
  const auto memory = [](const Run& run) {
    return fmt::format("{:.0f} GiB", static_cast<double>(run.machine.memory_mib) / kKiB);
  };
  for (const Run& run : runs) systems[describe_hardware(run)].insert(memory(run));
  Strings labels;
  for (const Run& run : runs) {
    const std::string hardware = describe_hardware(run);
    labels.push_back(systems[hardware].size() > 1 ? hardware + ", " + memory(run) : hardware);
    // Two files that do not name their machines need not be from the same one.
    if (run.machine.cpu.empty()) labels.back() = fmt::format("machine of {}", run.id);
  }
  return labels;
}

bool is_same_model(const std::string& one, const std::string& other) {
  return short_name(one) == short_name(other);
}

std::string work_key(Case spec) {
  if (spec.model) spec.model = short_name(*spec.model);
  spec.threads = 0;
  spec.workload.reset();
  // What an imported file does not tell is taken to be the default.
  spec.device = spec.on_gpu() ? Device{spec.device.type} : Device();
  if (spec.precision == Precision::unknown) spec.precision = Precision();
  return dump_json(spec);
}

std::vector<std::pair<std::string, const CaseResult*>> keyed_cases(const Run& run) {
  std::vector<std::pair<std::string, const CaseResult*>> keyed;
  std::map<std::string, int> seen;
  for (const auto& [position, outcome] : run.cases) {
    const std::string key = work_key(outcome.spec);
    keyed.emplace_back(key + std::to_string(seen[key]++), &outcome);
  }
  return keyed;
}

std::vector<std::pair<const CaseResult*, const CaseResult*>> counterpart_cases(const Run& before,
                                                                               const Run& after) {
  return pair_up<CaseResult>(outcomes_of(before), outcomes_of(after),
                             {[](const CaseResult& outcome) { return dump_json(outcome.spec); },
                              [](const CaseResult& outcome) { return work_key(outcome.spec); }});
}

std::vector<std::pair<const Result*, const Result*>> counterpart_results(const CaseResult& before,
                                                                         const CaseResult& after) {
  if (before.results.size() == 1 && after.results.size() == 1) {
    return {{&before.results.front(), &after.results.front()}};
  }
  // Two of the user's files have no more in common than the word for their stack.
  const auto stack_of = [](const Result& result) {
    const bool is_own = result.stack == Catalogue::kScript || result.stack == Catalogue::kProgram;
    return is_own ? "/" + result.name : result.stack;
  };
  return pair_up<Result>(results_of(before), results_of(after), {&Result::name, stack_of});
}

}  // namespace mlrace
