#include "tune/search.hpp"

#include <algorithm>

#include "tune/candidates.hpp"
#include "tune/choice.hpp"

namespace mlrace {

// A stage's title, and its share of the budget. Rounds are capped too, since small steps would
// otherwise spend it all on gaps that do not matter.
struct Search::StageLimits {
  std::string_view title;
  double share = 0;
  int most_rounds = 0;
  int least_rounds = 0;
  int most_launches = 1;
  bool grades = true;
  bool grades_fp32 = false;
};

namespace {

constexpr Seconds kDefaultBudget{120};

const std::string& name_of_candidate(const Candidate& candidate) {
  return candidate.contender.name;
}

// Whether the two differ only in spelling out a default, which is an option's first value.
bool run_alike(const Candidate& one, const Candidate& other, const Stack& stack) {
  const auto in_full = [&](StringMap options) {
    for (const auto& [key, values] : stack.options) {
      if (!values.empty()) options.emplace(key, values.front());  // Free text has no default.
    }
    return options;
  };
  return one.contender.threads == other.contender.threads &&
         in_full(one.worker.options) == in_full(other.worker.options);
}

}  // namespace

std::optional<Candidate> Search::run(const Candidates& starts) {
  constexpr StageLimits kSearch{"Runtimes, graphs and precisions", 0.35, 40};
  TuneProgress& progress = stages_.setting().progress;
  progress.enter(leg::kSearching);
  const Candidates graphs = within_limit(without_faulty_runtimes(race(kSearch, starts), starts));
  progress.enter(leg::kRefining);
  const Candidates refined = refine(graphs);
  if (refined.empty()) return std::nullopt;

  const Candidate& leader = refined.front();
  const auto has_its_runtime = [&](const Candidate& start) {
    return start.contender.stack == leader.contender.stack;
  };
  Candidates ladder{*std::ranges::find_if(starts, has_its_runtime),
                    *std::ranges::find(graphs, leader.start, name_of_candidate), leader};
  const auto repeats = std::ranges::unique(ladder, {}, name_of_candidate);
  ladder.erase(repeats.begin(), repeats.end());
  progress.enter(leg::kConfirming);
  return confirm(ladder);
}

// A grade of quality is no proof that its runtime computes the same model.
Candidates Search::without_faulty_runtimes(Candidates ranked, const Candidates& starts) const {
  if (packager_.compares_reduced_outputs()) return ranked;
  for (const Candidate& start : starts) {
    if (start.contender.precision != Precision::fp32 ||
        stages_.latest_result(start).status != Status::wrong_output) {
      continue;
    }
    std::erase_if(
        ranked, [&](const Candidate& one) { return one.contender.stack == start.contender.stack; });
  }
  return ranked;
}

// Those that are not shown within the limit leave. The fastest of them gets more and more exact,
// until it meets the limit or is no longer ahead.
Candidates Search::within_limit(Candidates ranked) {
  constexpr StageLimits kFallback{"More exact int8", 0.05, 20};
  const auto fails = [&](const Candidate& one) {
    return tuning_.misses_limit(stages_.latest_result(one));
  };
  if (ranked.empty()) return ranked;
  const Candidate fastest = ranked.front();
  const bool is_out = fails(fastest);
  std::erase_if(ranked, fails);
  // No fallback makes up for too few examples.
  if (!is_out || ranked.empty() || tuning_.too_few) return ranked;
  for (const Contender& fallback :
       fallbacks_of(fastest.contender, stages_.setting().context.catalogue, packager_)) {
    Candidates pair = stages_.set_up({fallback}, fallback.name);
    if (pair.empty()) break;
    pair.push_back(ranked.front());
    const Candidates order = race(kFallback, pair);
    if (order.empty() || order.front().start != fallback.name) break;
    if (fails(order.front())) continue;
    ranked.insert(ranked.begin(), order.front());
    break;
  }
  return ranked;
}

// The two fastest, and variants of the first. A split may suit one runtime more than another, so
// the fastest graph of each is split.
Candidates Search::refine(const Candidates& ranked) {
  constexpr StageLimits kRefinement{"Settings and threads", 0.3, 60, 0, 1, /*grades=*/false};
  if (ranked.empty()) return {};
  const Catalogue& catalogue = stages_.setting().context.catalogue;
  const Case& spec = plan().cases.at(0);
  const Candidate& leader = ranked.front();
  Candidates entrants(ranked.begin(),
                      ranked.begin() + std::min<std::ptrdiff_t>(std::ssize(ranked), 2));
  const auto adds_buckets = [&](const Candidate& one) {
    return one.start == leader.start && one.worker.first_calls.needs_buckets &&
           !leader.worker.first_calls.needs_buckets;
  };
  const auto add = [&](const Candidate& base, const std::vector<Contender>& variants) {
    for (const Candidate& variant : stages_.set_up(variants, base.start)) {
      // A server's batches are of any size, and a bucket makes a lone request pay for a full one.
      if (tuning_.goal == Goal::serve && adds_buckets(variant)) continue;
      if (!run_alike(variant, base, catalogue.stack(base.contender.stack)))
        entrants.push_back(variant);
    }
  };
  add(leader, neighbours_of(leader.contender, catalogue, spec, packager_));
  if (!plan().data) return race(kRefinement, entrants);
  Strings runtimes;
  for (const Candidate& graph : ranked) {
    if (contains(runtimes, graph.contender.stack)) continue;
    runtimes.push_back(graph.contender.stack);
    add(graph, splits_of(graph.contender, catalogue, spec));
  }
  Candidates refined = race(kRefinement, entrants);
  // Each bucket holds a copy of the weights, which is too much to pay for a lead by chance.
  const Result& plain = stages_.latest_result(leader);
  std::erase_if(refined, [&](const Candidate& one) {
    return adds_buckets(one) && plain.is_checked() &&
           !is_shown_gain(speedup_of(stages_.latest_result(one), plain));
  });
  return refined;
}

std::optional<Candidate> Search::confirm(const Candidates& ladder) {
  constexpr StageLimits kConfirmation{"Confirmation, on fresh launches and rounds",
                                      0.35,
                                      80,
                                      30,
                                      3,
                                      /*grades=*/true,
                                      /*grades_fp32=*/true};
  Candidates entrants = ladder;
  if (const auto& reference = stages_.setting().prepared.reference) {
    const std::string& name = tuning_.reference;
    entrants.push_back({{.name = name, .stack = name}, std::get<WorkerSpec>(*reference)});
  }
  stages_.workers().end_all();
  race(kConfirmation, entrants);
  stages_.workers().end_all();
  std::vector<Result> results;
  for (const Candidate& rung : ladder) {
    if (!tuning_.misses_limit(stages_.latest_result(rung)))
      results.push_back(stages_.latest_result(rung));
  }
  const Result* best = simplest_shown_best(results);
  if (best == nullptr) return std::nullopt;
  const Candidate& winner = *std::ranges::find(ladder, best->name, name_of_candidate);
  tuning_.winner = winner.contender;
  tuning_.result = *best;
  if (entrants.size() > ladder.size())
    tuning_.speedup = speedup_of(*best, stages_.latest_result(entrants.back()));
  return winner;
}

Seconds Search::whole_budget() const {
  // Saving seconds of timing is not worth wasting the minutes that it took to get here.
  constexpr double kLeastShareOfTheWork = 0.25;
  const auto& given = plan().rules.budget;
  return given ? std::max(*given, kLeastShareOfTheWork * stages_.setting().progress.elapsed())
               : kDefaultBudget;
}

Candidates Search::race(const StageLimits& limits, const Candidates& entrants) {
  Rules rules = plan().rules;
  // A budget can leave a large model too few rounds to show any gain, and one that is not shown is
  // not shipped. The first stage only has to find the leaders.
  constexpr int kRoundsToShowAGain = 8;
  if (limits.least_rounds > 0 || (!rules.budget && !tuning_.stages.empty()))
    rules.sure_rounds = kRoundsToShowAGain;
  rules.budget = limits.share * whole_budget();
  rules.max_rounds = limits.most_rounds;
  rules.min_rounds = limits.least_rounds;
  rules.max_launches = limits.most_launches;
  Grading grading = stages_.setting().prepared.grading;
  grading.is_wanted = limits.grades;
  grading.includes_fp32 = limits.grades_fp32;
  return stages_.race(limits.title, rules, grading, entrants);
}

}  // namespace mlrace
