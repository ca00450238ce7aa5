#include "tune/server_search.hpp"

#include "plan/planner.hpp"
#include "run/local_run.hpp"
#include "support/json.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"
#include "tune/bundle_writer.hpp"
#include "tune/choice.hpp"

namespace mlrace {
namespace {

using NamedManifests = std::vector<std::pair<std::string, Manifest>>;

// The bundle's own come first. Each of the others changes one thing.
NamedManifests server_settings_around(const Manifest& own) {
  constexpr std::size_t kStep = 4;
  NamedManifests all{{"default", own}};
  const auto add = [&](std::string name) -> Manifest& {
    return all.emplace_back(std::move(name), own).second;
  };
  if (own.threads > 1) {
    const auto streams = own.options.find("streams");
    const char* other = streams != own.options.end() && streams->second == "all" ? "1" : "all";
    add(fmt::format("streams-{}", other)).options["streams"] = other;
    add(fmt::format("threads-{}", own.threads / 2)).threads = own.threads / 2;
  }
  const std::size_t usual = Manifest::kBatchTokensAThread * static_cast<std::size_t>(own.threads);
  for (const std::size_t tokens : {usual / kStep, usual * kStep})
    add(fmt::format("tokens-{}", tokens)).batch_tokens = tokens;
  return all;
}

Options serving_options(const Options& given, const Strings& stacks) {
  Options options;
  options.set(option::kTask, {serve_task().traits().id.name()});
  options.set(option::kStack, stacks);
  options.set(option::kRate, {"max"});
  options.set(option::kWindow, {"1s"});
  for (const OptionSpec& flag : {option::kSlo, option::kPrice, option::kThreads, option::kSeed}) {
    if (given.has(flag)) options.set(flag, given.all(flag));
  }
  return options;
}

}  // namespace

void check_slo(const Options& options) {
  const Slo slo = slo_in(options);
  if (slo.ttft || slo.tpot)
    throw InputError("a bundle's server streams no tokens; give --slo only a latency");
}

Manifest search_server_settings(const Path& bundle, const Strings& texts, const Options& options,
                                const Stages::Setting& setting, Tuning& tuning) {
  constexpr Seconds kUsualBudget{90};
  const auto& [setup, prepared, topology, command, context, progress] = setting;
  progress.enter(leg::kServing);
  const Path folder = bundle.parent_path();
  const NamedManifests variants = server_settings_around(open_bundle(bundle));
  Strings stacks;
  for (const auto& [name, manifest] : variants) {
    link_with_manifest(bundle, folder / name, manifest);
    stacks.push_back(folder / name);
  }
  std::string lines;
  for (const std::string& text : texts) lines += dump_json({{"text", text}}) + '\n';
  write_file(folder / "texts.jsonl", lines);

  Options serving = serving_options(options, stacks);
  serving.set(option::kData, {folder / "texts.jsonl"});
  Plan plan = make_plan(serving, context.catalogue,
                        {topology.default_threads, topology.machine.logical_cpus});
  plan.rules.budget = setup.plan.rules.budget.value_or(kUsualBudget);
  plan.rules.max_launches = 1;
  const std::string title = "The server's threads, streams and batches";
  RunOutcome ended =
      run_locally(new_run(std::move(plan), command, topology.machine), topology, context);
  if (ended.interrupted) throw Interrupted();
  if (ended.error) throw Error("{}", *ended.error);

  const CaseResult& outcome =
      tuning.serving.emplace(Tuning::Stage{title, std::move(ended.run)}).outcome();
  std::vector<Result> ladder;
  for (const auto& [name, manifest] : variants) ladder.push_back(outcome.result_of(name));
  const Result* best = simplest_shown_best(ladder);
  if (best == nullptr) return variants.front().second;
  tuning.served = *best;
  return variants.at(static_cast<std::size_t>(best - ladder.data())).second;
}

}  // namespace mlrace
