#include "tune/stages.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "run/local_run.hpp"
#include "run/timing_lock.hpp"

namespace mlrace {

std::size_t most_batches_for(const Case& spec) {
  constexpr int kExamples = 32;
  return static_cast<std::size_t>(std::max(2, kExamples / spec.batch));
}

Candidates Stages::set_up(const std::vector<Contender>& contenders, const std::string& start) {
  const TimingLock timing_lock(setting_.context);
  const auto workers =
      Provisioner(setting_.setup)
          .try_workers(contenders, setting_.prepared.checkpoint,
                       [&](const Contender& one) { return as_run_by(one, plan().cases.at(0)); });
  Candidates candidates;
  for (auto next = workers.begin(); const Contender& contender : contenders) {
    const WorkerOrFailure& provided = *next++;
    if (const auto* failure = std::get_if<Failure>(&provided)) {
      tuning_.excluded.push_back(failed_result(contender, failure->status(), failure->what()));
    } else {
      candidates.push_back({contender, std::get<WorkerSpec>(provided), start});
    }
  }
  return candidates;
}

const Result& Stages::latest_result(const Candidate& candidate) const {
  return tuning_.stages.back().outcome().result_of(candidate.contender.name);
}

// The model as a race of `entrants` needs it, with their workers in their order.
PreparedModel Stages::prepared_for(const Candidates& entrants) const {
  PreparedModel prepared = setting_.prepared;
  const std::string kind = prepared.kind_of(plan().cases.at(0));
  prepared.workers.at(kind).clear();
  for (const Candidate& entrant : entrants) prepared.workers.at(kind).emplace_back(entrant.worker);

  // Only the first stage checks its entrants on two layers, and they are all in the plan.
  const auto whole = std::exchange(prepared.shortened, nullptr);
  if (!whole || !tuning_.stages.empty()) return prepared;
  PreparedModel shortened = *whole;
  shortened.workers.at(kind).clear();
  for (const Candidate& entrant : entrants) {
    const auto& planned = plan().contenders;
    const auto found = std::ranges::find(planned, entrant.start, &Contender::name);
    shortened.workers.at(kind).push_back(
        whole->workers.at(kind).at(static_cast<std::size_t>(found - planned.begin())));
  }
  prepared.shortened = std::make_shared<const PreparedModel>(std::move(shortened));
  return prepared;
}

Candidates Stages::race(std::string_view title, const Rules& rules, const Grading& grading,
                        const Candidates& entrants) {
  if (entrants.empty()) return {};
  Plan stage = plan();
  PreparedModel prepared = prepared_for(entrants);
  stage.contenders.clear();
  for (const Candidate& entrant : entrants) {
    stage.contenders.push_back(entrant.contender);
    // A setting of the runtime leaves the graph, and so its error over the texts, as it was.
    if (const auto error = tuning_.errors.find(entrant.start); error != tuning_.errors.end())
      tuning_.errors[entrant.contender.name] = error->second;
  }
  prepared.grading = grading;
  stage.rules = rules;
  constexpr double kNoLimit = 1e6;
  if (stage.rules.max_drop) stage.rules.max_drop = kNoLimit;

  const Context& context = setting_.context;
  const PreparedModels prepared_models{{stage.models.at(0).name, std::move(prepared)}};
  workers_.end_all_but(stage.contender_names());
  RunOutcome ended =
      run_locally(new_run(std::move(stage), setting_.command, setting_.topology.machine),
                  prepared_models, workers_, setting_.topology, context);
  workers_.pause_running();
  if (ended.interrupted) throw Interrupted();
  if (ended.error) throw Error("{}", *ended.error);
  tuning_.stages.push_back({std::string(title), std::move(ended.run)});

  Candidates ranked = entrants;
  std::erase_if(ranked,
                [&](const Candidate& entrant) { return !latest_result(entrant).is_checked(); });
  std::ranges::stable_sort(ranked, {}, [&](const Candidate& entrant) {
    return latest_result(entrant).ratio.value.value_or(HUGE_VAL);
  });
  return ranked;
}

}  // namespace mlrace
