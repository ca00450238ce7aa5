#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "domain/case.hpp"
#include "domain/run.hpp"
#include "support/names.hpp"

namespace mlrace {

/// What became of a contender's time, or of the contender itself.
enum class ResultChange { broken, slower, faster, fixed, none_shown, not_timed };
constexpr auto names_of(ResultChange /*tag*/) {
  using enum ResultChange;
  return std::to_array<EnumName<ResultChange>>({{broken, "broken"},
                                                {slower, "slower"},
                                                {faster, "faster"},
                                                {fixed, "fixed"},
                                                {none_shown, "none_shown"},
                                                {not_timed, "not_timed"}});
}

/// One result held against another of the same case.
struct ResultPair {
  Case spec;
  Result before;
  Result after;
  ResultChange change = ResultChange::not_timed;
  bool is_paired = false;
  Figure before_ms;
  Figure after_ms;
  Estimate ratio;  ///< After over before.
  /// Peak memory on the host or on the card, whichever grew more.
  Figure before_mib;
  Figure after_mib;
  bool too_slow = false;
  bool too_large = false;
  /// For two runs, how many times as long the machine itself took in the later one, if known.
  Figure machine_ratio;
  /// Whether the time changed, but no further than the machine's change may explain.
  bool cannot_tell = false;

  [[nodiscard]] bool is_regression() const {
    return change == ResultChange::broken || too_slow || too_large;
  }
};

/// Something other than the results that is not the same on both sides.
struct Difference {
  std::string subject;
  std::string before;
  std::string after;

  bool operator==(const Difference&) const = default;
};

/// Two runs, or a run and its baseline, held against each other.
struct Comparison {
  std::string before;  ///< A run's id, or the baseline's name.
  std::string after;   ///< A run's id.
  Gate gate;
  std::vector<ResultPair> pairs;  ///< Regressions first.
  std::vector<Difference> differences;
  Strings notes;  ///< Sentences on what was left out, or may mislead.

  /// Whether the gate has a limit, and some pair is a regression.
  [[nodiscard]] bool trips() const;
  /// Whether each limit had figures to judge. A gate that had none must not pass.
  [[nodiscard]] bool has_judged() const;
};

/// Whether the gate's limit lies within the pair's interval, so that it passes for want of
/// evidence.
bool is_undecided(const ResultPair& pair, const Gate& gate);

/// Holds each result of `after` against its counterpart in `before`. Throws InputError if the runs
/// have nothing in common.
Comparison compare_runs(const Run& before, const Run& after, const Gate& gate);

/// The run's contenders against its baseline, if it has one.
std::optional<Comparison> compare_with_baseline(const Run& run);

/// Its latency. A highest rate counts as the time between its arrivals, so that less is better.
Latency time_to_compare(const Result& result);

}  // namespace mlrace
