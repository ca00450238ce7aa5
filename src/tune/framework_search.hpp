#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tune/stages.hpp"
#include "tune/techniques.hpp"

namespace mlrace {

/// Climbs from a framework's defaults, and takes each technique that is shown to gain. It tries
/// what is cheap first, and leaves enough of its budget of wall time to check the recipe.
class FrameworkSearch {
 public:
  /// It adds its races and its ladder to `tuning`, and at last the winner.
  FrameworkSearch(Stages& stages, const Techniques& techniques, Seconds budget, Tuning& tuning);

  /// `starts` has each stack at its defaults. Empty if none runs and agrees.
  std::optional<Candidate> run(Candidates starts);

  /// Races the written file against the winner. Returns why it cannot be handed over, if it cannot.
  std::optional<std::string> confirm(const Candidate& recipe);

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] const Plan& plan() const { return stages_.plan(); }
  [[nodiscard]] Seconds time_left() const;
  [[nodiscard]] Seconds reserve(Seconds compilation) const;
  [[nodiscard]] bool undoes_a_large_gain(const Technique& technique) const;

  void try_cheap_techniques();
  void try_each(std::string_view title, const std::vector<Technique>& techniques);
  void try_in_turn(const Candidate& start);
  bool has_time_for(const Contender& variant, Seconds cost);
  Candidates challenge(std::string_view title, const std::vector<Contender>& variants,
                       Seconds compilation = {});
  Candidates race(std::string_view title, Rules rules, const Candidates& entrants, bool judges);
  Estimate race_recipe(const Candidates& entrants, int launches, bool judges);
  void take(const Candidate& candidate);

  Stages& stages_;
  const Techniques& techniques_;
  Seconds budget_;
  Tuning& tuning_;
  RecipeSearch& found_;
  Clock::time_point began_ = Clock::now();

  Candidate baseline_;
  Candidate leader_;
  std::optional<Result> leaders_result_;  // Empty until it has run and agreed.
  std::set<std::string> raced_;
  std::optional<Seconds> an_entrant_;  // What one costs in a race, but for compiling.
};

}  // namespace mlrace
