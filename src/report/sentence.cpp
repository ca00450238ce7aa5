#include "report/sentence.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "analysis/doubts.hpp"
#include "domain/describe.hpp"

namespace mlrace {
namespace {

using Ratios = std::map<std::string, Estimate>;

// The nearest rival beyond `fastest`, as the end of a sentence.
std::string runner_up(const Ratios& ratios, const Strings& fastest, bool is_of_rates = false) {
  const std::pair<const std::string, Estimate>* next = nullptr;
  for (const auto& entry : ratios) {
    const auto& [name, ratio] = entry;
    if (!ratio.value || contains(fastest, name)) continue;
    if (next == nullptr || ratio.value < next->second.value) next = &entry;
  }
  if (next == nullptr) return ".";
  if (is_of_rates)
    return fmt::format("; {}, the next, holds {:.0f}% of that.", next->first,
                       100 / next->second.value.value_or(1));
  return fmt::format("; {}, the next, takes {:.2f}x as long.", next->first,
                     next->second.value.value_or(0));
}

Ratios ratios_in(const CaseResult& outcome) {
  Ratios ratios;
  for (const Result& result : outcome.results) ratios[result.name] = result.ratio;
  return ratios;
}

std::string runner_up(const CaseResult& outcome, const Strings& fastest) {
  return runner_up(ratios_in(outcome), fastest, outcome.spec.load.seeks_max_rate);
}

// What the choice gives up for its speed, if that shows in the figure's last digit.
std::string cost_clause(const CaseResult& outcome, const std::string& name) {
  constexpr double kLeastShown = 0.0005;
  const auto result = std::ranges::find(outcome.results, name, &Result::name);
  if (outcome.spec.precision != Precision::any || result == outcome.results.end()) return "";
  const Quality quality = result->quality.value_or(Quality());
  if (quality.drop.value_or(0) < kLeastShown) return "";
  return fmt::format(" Its {} is {:.1f}% {}.", describe_metric(quality),
                     100 * quality.drop.value_or(0), quality.is_of_text() ? "higher" : "worse");
}

std::string nothing_measured(const std::vector<Result>& results) {
  if (std::ranges::any_of(results, &Result::is_timed_apart))
    return "No contender is shown to be within the limit on quality.";
  const auto same_reason = [&](const Result& result) { return result.reason == results[0].reason; };
  if (results.empty() || !std::ranges::all_of(results, same_reason)) return "Nothing was measured.";
  return fmt::format("Nothing was measured: {}.", results[0].reason.value_or(""));
}

std::string qualifier(const CaseResult& outcome) {
  const Strings doubts = doubts_about(outcome);
  return doubts.empty() ? "" : fmt::format(" ({})", join(doubts, ", "));
}

// One digit would call a gain of 4% none.
std::string format_factor(double factor) {
  return fmt::format("{:.{}f}x", factor, factor < 2 ? 2 : 1);
}

std::string gain_clause(const std::optional<Gain>& gain, std::string_view how = "") {
  if (!gain) return "";
  return fmt::format(", and {}{} as fast as {}", how, format_factor(gain->factor), gain->over);
}

// The race's own test is stricter than the table's interval, since it looks after every round. A
// sentence must not call level what the table beside it shows apart.
bool looks_level(const Estimate& ratio) {
  constexpr double kSlightGap = 1.1;
  constexpr double kRounding = 0.005;
  return has_telling_interval(ratio) ? ratio.low < 1 + kRounding
                                     : ratio.value.value_or(1) < kSlightGap;
}

// The leader, and the rivals that look level with it. None of them is behind one that does not.
Strings level_with_leader(const Strings& fastest, const Ratios& ratios) {
  double gap = HUGE_VAL;
  for (const auto& [name, ratio] : ratios) {
    if (name != fastest.front() && ratio.value && !(contains(fastest, name) && looks_level(ratio)))
      gap = std::min(gap, *ratio.value);
  }
  Strings level = fastest;
  std::erase_if(level, [&](const std::string& name) {
    return name != fastest.front() && ratios.contains(name) && ratios.at(name).value >= gap;
  });
  return level;
}

std::string unresolved_sentence(const CaseResult& outcome) {
  const Verdict& verdict = outcome.verdict;
  const Strings level = level_with_leader(verdict.fastest, ratios_in(outcome));
  std::string sentence =
      fmt::format("{} could not be told apart in the time given", enumerate(level));
  if (level.size() == 1) {
    sentence = level.front() + " is ahead so far";
  } else if (!verdict.choice) {
    sentence.insert(0, "No winner: ");
  } else if (!verdict.choice->at_most && outcome.complete) {
    sentence = "There was no time for enough rounds to judge " + enumerate(level);
  }
  sentence += qualifier(outcome) + runner_up(outcome, level);
  if (!verdict.needs_s) return sentence;
  return fmt::format("{} About {} more of timing would settle it.", sentence,
                     format_duration(Seconds(std::ceil(*verdict.needs_s))));
}

// A loose bound says nothing, and one beside rivals that all look slower would puzzle.
bool has_telling_bound(const CaseResult& outcome, const Choice& choice) {
  constexpr double kLoosest = 0.25;
  return choice.at_most.value_or(HUGE_VAL) <= kLoosest &&
         (outcome.verdict.kind == VerdictKind::tie ||
          level_with_leader(outcome.verdict.fastest, ratios_in(outcome)).size() > 1);
}

// Paired medians can go round in a circle, and then the leader trails one of its rivals.
bool is_led(const CaseResult& outcome) {
  return std::ranges::any_of(outcome.results, [](const Result& result) {
    return result.status == Status::ok && result.ratio.value.value_or(1) < 1;
  });
}

}  // namespace

bool has_telling_interval(const Estimate& ratio) {
  constexpr double kWidest = 4;
  return ratio.low && ratio.high && *ratio.high <= kWidest * *ratio.low;
}

std::string format_ratio(const Estimate& ratio) {
  if (!ratio.value) return "-";
  std::string value = fmt::format("{:.2f}x", *ratio.value);
  if (!has_telling_interval(ratio)) return value;
  return fmt::format("{} ({:.2f}-{:.2f})", value, ratio.low.value_or(0), ratio.high.value_or(0));
}

Strings front_runners(const CaseResult& outcome) {
  const Verdict& verdict = outcome.verdict;
  if (verdict.kind != VerdictKind::unresolved) return verdict.fastest;
  return level_with_leader(verdict.fastest, ratios_in(outcome));
}

std::string verdict_sentence(const CaseResult& outcome, const Rules& rules) {
  const std::string fastest = enumerate(outcome.verdict.fastest);
  switch (outcome.verdict.kind) {
    case VerdictKind::none:
      break;
    case VerdictKind::single:
      return fmt::format("Only {} was measured, so there is nothing to compare.", fastest);
    case VerdictKind::winner:
      return fmt::format("{} {}{}{}", fastest,
                         outcome.spec.load.seeks_max_rate ? "holds the highest rate" : "is fastest",
                         qualifier(outcome), runner_up(outcome, outcome.verdict.fastest));
    case VerdictKind::tie:
      return fmt::format("{} tie, within {:g}% of each other{}{}", fastest, rules.tie * 100,
                         qualifier(outcome), runner_up(outcome, outcome.verdict.fastest));
    case VerdictKind::unresolved:
      return unresolved_sentence(outcome);
  }
  return nothing_measured(outcome.results);
}

std::string verdict_sentence(const PartVerdict& verdict) {
  Strings named = verdict.fastest;
  std::string_view finding = verdict.kind == VerdictKind::winner ? "is fastest" : "tie";
  if (verdict.kind == VerdictKind::unresolved) {
    named = level_with_leader(named, verdict.ratios);
    finding = named.size() > 1 ? "could not be told apart" : "is ahead so far";
  }
  return fmt::format("In {}, {} {}{}", verdict.part, enumerate(named), finding,
                     runner_up(verdict.ratios, named));
}

std::optional<std::string> advice_sentence(const CaseResult& outcome, const Rules& rules) {
  const Verdict& verdict = outcome.verdict;
  if (!verdict.is_contested() || !verdict.choice) return std::nullopt;
  const auto& [name, at_most] = *verdict.choice;
  if (verdict.has_passed_over_leader()) {
    return fmt::format("Take {}: {} of those whose outputs were checked{}.{}", name,
                       at_most == 0 ? "the fastest" : "ahead so far",
                       gain_clause(gain_of_choice(outcome, rules)), cost_clause(outcome, name));
  }
  std::string standing = is_led(outcome) ? "level with the best so far" : "ahead so far";
  if (has_telling_bound(outcome, *verdict.choice))
    standing = fmt::format("at worst {} slower than the best", format_bound(at_most.value_or(0)));
  if (verdict.kind == VerdictKind::winner) standing = "the fastest";
  return fmt::format("Take {}{}: {}{}.{}", name, qualifier(outcome), standing,
                     gain_clause(gain_of_choice(outcome, rules), at_most ? "" : "seemingly "),
                     cost_clause(outcome, name));
}

std::string headline(const CaseResult& outcome, const Rules& rules) {
  return advice_sentence(outcome, rules).value_or(verdict_sentence(outcome, rules));
}

std::string verdict_with_advice(const CaseResult& outcome, const Rules& rules) {
  const auto advice = advice_sentence(outcome, rules);
  return verdict_sentence(outcome, rules) + (advice ? " " + *advice : "");
}

std::string advice_sentence(const OverallChoice& choice) {
  const std::string gain = gain_clause(choice.gain, "on average ");
  if (choice.chosen_in == choice.cases) {
    return fmt::format("Take {}: the choice in {} of {}{}.", choice.name, choice.chosen_in,
                       count_of(choice.cases, "case"), gain);
  }
  return fmt::format(
      "If one stack must serve all cases, take {}: the choice in {} of {}{}. In its worst case it "
      "took {} as long as the choice.",
      choice.name, choice.chosen_in, choice.cases, gain, format_factor(choice.worst_ratio));
}

std::optional<std::string> answer_sentence(const Run& run) {
  if (run.tuning) return run.tuning->sentence;
  if (run.cases.size() == 1) return headline(run.cases.begin()->second, run.plan.rules);
  const auto choice = overall_choice(run);
  return choice ? std::optional(advice_sentence(*choice)) : std::nullopt;
}

std::string format_bound(double fraction) {
  constexpr double kRounding = 1e-9;
  return fmt::format("{:.0f}%", std::max(0.0, std::ceil(100 * fraction - kRounding)));
}

}  // namespace mlrace
