#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/catalogue.hpp"
#include "domain/run.hpp"
#include "support/files.hpp"

namespace mlrace {

/// Whether a call is to be quick, many examples are to be answered soon, or a server is to hold
/// many requests.
enum class Goal { latency, throughput, serve };
constexpr auto names_of(Goal /*tag*/) {
  using enum Goal;
  return std::to_array<EnumName<Goal>>(
      {{latency, "latency"}, {throughput, "throughput"}, {serve, "serve"}});
}

/// How a finished bundle of a whole model compared with the original.
struct BundleCheck {
  std::size_t examples = 0;
  std::size_t hard_texts = 0;  ///< Or images, or sounds.
  Figure error;                ///< The relative L2 distance of its outputs, unless it generates.
  Quality quality;
};

/// What a search of the frameworks adds to a Tuning.
struct RecipeSearch {
  std::vector<Rung> ladder;  ///< The first is where it began.
  std::optional<Path> file;
  Estimate over_winner;  ///< The time of the written file, over that of the winner.
  Seconds took{};
};

/// The guesses that a language model's bundle makes, and what they gained on the user's prompts.
struct Guesses {
  std::string name;
  Estimate gain;
  std::size_t prompts = 0;

  MLRACE_FIELDS(name, gain, prompts)
};

/// What `tune` tried, and what it chose.
struct Tuning {
  /// One race, of one case.
  struct Stage {
    std::string title;
    Run run;

    [[nodiscard]] const CaseResult& outcome() const { return run.cases.begin()->second; }
  };

  Run run;  ///< As it is stored, with the stages as its cases. It is made at the end.
  std::vector<Stage> stages;
  std::optional<Stage> serving;  ///< The race among the settings of the winner's server.
  std::optional<Result> served;  ///< The one of those that the bundle holds.
  std::optional<Guesses> guesses;
  std::vector<Rejection> rejected_guesses;
  std::vector<Result> excluded;  ///< Those that never raced, with the reasons.
  /// By contender, over all the sample texts, where one batch does not hold them.
  std::map<std::string, double> errors;
  std::optional<Contender> winner;
  Result result;                                 ///< The winner's, in the last stage.
  std::string reference{Catalogue::kReference};  ///< The stack that runs the original.
  /// The call of the model's own library that the bundle was held against, if it has one.
  std::string library;
  bool has_raced_library = false;
  /// That call's time over the bundle's; or else the reference's over the winner's, in the last
  /// stage.
  Estimate speedup;
  Path bundle;
  std::optional<RecipeSearch> recipe;  ///< In place of a bundle.
  std::vector<Tuning> beside;          ///< That of a bundle, if one was made beside the recipe.
  Goal goal = Goal::latency;
  std::optional<double> max_drop;
  std::optional<std::string> too_few;  ///< Why the examples cannot show that limit.
  std::optional<std::string> advice;   ///< How the search could have been wider.
  std::optional<BundleCheck> check;
  std::optional<std::string> fault;  ///< Why the winner's bundle or recipe failed its check.

  [[nodiscard]] bool loses_too_much(const Result& one) const {
    return max_drop && one.quality && drops_more_than(*one.quality, *max_drop);
  }
  [[nodiscard]] bool is_unproven(const Result& one) const {
    return max_drop && one.status == Status::ok && one.is_unproven(*max_drop);
  }
  [[nodiscard]] bool misses_limit(const Result& one) const {
    return loses_too_much(one) || is_unproven(one);
  }

  [[nodiscard]] Figure error_of(const Result& one) const {
    return errors.contains(one.name) ? errors.at(one.name) : one.agreement.error;
  }
};

}  // namespace mlrace
