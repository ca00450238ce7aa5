#include "analysis/differences.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/counterparts.hpp"
#include "domain/describe.hpp"
#include "domain/json.hpp"
#include "domain/model.hpp"
#include "domain/settings.hpp"
#include "support/names.hpp"
#include "support/record.hpp"

namespace mlrace {
namespace {

void add(std::vector<Difference>& differences, const std::string& subject,
         const std::string& before, const std::string& after) {
  const auto shown = [](const std::string& text) { return text.empty() ? "-" : text; };
  const Difference difference{subject, shown(before), shown(after)};
  if (before != after && std::ranges::count(differences, difference) == 0) {
    differences.push_back(difference);
  }
}

void add_all(std::vector<Difference>& differences, const std::string& prefix, StringMap before,
             StringMap after) {
  for (const auto& [subject, value] : after) before.try_emplace(subject);
  for (const auto& [subject, value] : before)
    add(differences, prefix + subject, value, after[subject]);
}

Strings card_names(const Machine& machine) {
  Strings names;
  for (const Gpu& gpu : machine.gpus) names.push_back(gpu.name);
  return names;
}

StringMap facts_of(const Run& run) {
  const auto machine = machine_facts(run.machine);
  StringMap facts(machine.begin(), machine.end());
  facts["mlrace"] = run.mlrace_version;
  facts["protocol"] = name_of(run.plan.rules.protocol);
  facts["seed"] = std::to_string(run.plan.seed);
  if (const auto& data = run.cases.empty() ? std::nullopt : run.cases.begin()->second.data)
    facts["data"] = fmt::format("{}, {}", count_of(data->examples, "example"), data->revision);
  return facts;
}

StringMap facts_of(const Model& model) {
  constexpr std::size_t kShortRevision = 12;
  return {{"revision", model.revision.value_or("").substr(0, kShortRevision)},
          {"weights", std::string(name_of(model.weights))},
          {"changes", describe_changes(model)}};
}

StringMap facts_of(const Result& result) {
  StringMap facts = result.versions;
  facts["stack"] = result.stack;
  const Json settings = encode(result.effective);
  for (const char* key :
       {setting::kPrecisionUsed.name, setting::kAttention.name, setting::kThreadsUsed.name}) {
    if (!settings.contains(key)) continue;
    facts[key] =
        settings[key].is_string() ? settings[key].get<std::string>() : dump_json(settings[key]);
  }
  return facts;
}

bool is_foreign(const Run& run) { return run.imported && run.imported->is_foreign(); }

}  // namespace

bool has_same_hardware(const Machine& one, const Machine& other) {
  const bool has_same_cards =
      one.gpus.empty() || other.gpus.empty() || card_names(one) == card_names(other);
  return one.cpu == other.cpu && one.logical_cpus == other.logical_cpus && has_same_cards;
}

std::vector<std::pair<std::string, std::string>> machine_facts(const Machine& machine) {
  const auto count = [](int number) { return number > 0 ? std::to_string(number) : ""; };
  std::vector<std::pair<std::string, std::string>> facts{
      {"CPU", machine.cpu},
      {"cores", count(machine.cores)},
      {"logical CPUs", count(machine.logical_cpus)},
      {"memory", machine.memory_mib > 0 ? format_bytes(machine.memory_mib * kMiB) : ""},
      {"GPU", join(card_names(machine), ", ")},
      {"GPU driver", machine.gpus.empty() ? "" : machine.gpus.front().driver},
      {"architecture", machine.architecture},
      {"system", machine.os},
      {"host", machine.host}};
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

std::vector<Difference> run_differences(const Run& before, const Run& after) {
  std::vector<Difference> differences;
  add_all(differences, "", facts_of(before), facts_of(after));
  if (is_foreign(before) || is_foreign(after)) {
    std::erase_if(differences, [](const Difference& one) { return one.subject == "seed"; });
    return differences;
  }
  for (const Model& later : after.plan.models) {
    for (const Model& earlier : before.plan.models) {
      if (work_key({earlier.name}) != work_key({later.name})) continue;
      add_all(differences, later.name + ": ", facts_of(earlier), facts_of(later));
    }
  }
  return differences;
}

void add_case_differences(std::vector<Difference>& differences, const Case& before,
                          const Case& after) {
  const auto facts = [](const Case& spec) {
    return StringMap{{"model", spec.model.value_or("")},
                     {"precision", spec.precision.name()},
                     {"device", spec.device.name()},
                     {"threads", spec.threads > 0 ? std::to_string(spec.threads) : ""}};
  };
  add_all(differences, "", facts(before), facts(after));
}

void add_contender_differences(std::vector<Difference>& differences,
                               std::span<const ResultPair> pairs) {
  for (const ResultPair& pair : pairs) {
    // One that never started has told nothing of itself.
    if (pair.before.versions.empty() && pair.before.status != Status::ok) continue;
    if (pair.after.versions.empty() && pair.after.status != Status::ok) continue;
    const bool both_ran = pair.before.status == Status::ok && pair.after.status == Status::ok;
    const auto facts = [&](const Result& result) {
      return both_ran ? facts_of(result) : result.versions;
    };
    add_all(differences, pair.after.name + ": ", facts(pair.before), facts(pair.after));
  }
}

}  // namespace mlrace
