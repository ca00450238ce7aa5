#include "report/sentence.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "analysis/doubts.hpp"
#include "domain/describe.hpp"

namespace mlrace {
namespace {

// The nearest rival that was shown slower, as the end of a sentence.
std::string runner_up(const std::map<std::string, Estimate>& ratios, const Strings& fastest,
                      bool is_of_rates = false) {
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

std::string runner_up(const CaseResult& outcome) {
  std::map<std::string, Estimate> ratios;
  for (const Result& result : outcome.results) ratios[result.name] = result.ratio;
  return runner_up(ratios, outcome.verdict.fastest, outcome.spec.load.seeks_max_rate);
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

std::string unresolved_sentence(const CaseResult& outcome) {
  const Verdict& verdict = outcome.verdict;
  const std::string fastest = enumerate(verdict.fastest);
  std::string sentence =
      verdict.choice && !verdict.choice->at_most && outcome.complete
          ? fmt::format("There was no time for enough rounds to judge {}", fastest)
          : fmt::format("{} could not be told apart in the time given", fastest);
  if (!verdict.choice) sentence.insert(0, "No winner: ");  // An older release stored it.
  sentence += qualifier(outcome) + runner_up(outcome);
  if (!verdict.needs_s) return sentence;
  return fmt::format("{} About {} more of timing would settle it.", sentence,
                     format_duration(Seconds(std::ceil(*verdict.needs_s))));
}

}  // namespace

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
                         qualifier(outcome), runner_up(outcome));
    case VerdictKind::tie:
      return fmt::format("{} tie, within {:g}% of each other{}{}", fastest, rules.tie * 100,
                         qualifier(outcome), runner_up(outcome));
    case VerdictKind::unresolved:
      return unresolved_sentence(outcome);
  }
  return nothing_measured(outcome.results);
}

std::string verdict_sentence(const PartVerdict& verdict) {
  std::string_view finding = "could not be told apart";
  if (verdict.kind == VerdictKind::winner) finding = "is fastest";
  if (verdict.kind == VerdictKind::tie) finding = "tie";
  return fmt::format("In {}, {} {}{}", verdict.part, enumerate(verdict.fastest), finding,
                     runner_up(verdict.ratios, verdict.fastest));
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
  std::string standing = "ahead so far";
  if (at_most) standing = fmt::format("at worst {} slower than the best", format_bound(*at_most));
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

std::string format_bound(double fraction) {
  constexpr double kRounding = 1e-9;
  return fmt::format("{:.0f}%", std::max(0.0, std::ceil(100 * fraction - kRounding)));
}

}  // namespace mlrace
