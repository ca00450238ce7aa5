#include "race/caveats.hpp"

#include <algorithm>
#include <map>

#include "tasks/table.hpp"

namespace mlrace {
namespace {

using Caveat = std::optional<std::string>;

template <typename Predicate>
Strings ranked_where(const CaseResult& outcome, Predicate holds) {
  Strings names;
  for (const Result& result : outcome.results) {
    if (result.status == Status::ok && holds(result)) names.push_back(result.name);
  }
  return names;
}

Caveat interruption(const CaseResult& outcome) {
  if (outcome.complete) return std::nullopt;
  return "The run was interrupted during this case; mlrace resume measures it again.";
}

Caveat mixed_precision(const CaseResult& outcome) {
  // By what was asked for, and then by what ran.
  std::map<std::string, std::map<std::string, Strings>> strays;
  for (const Result& result : outcome.results) {
    const Precision asked = outcome.precision_of(result);
    const Precision ran_in = result.precision().value_or(asked);
    if (result.status == Status::ok && ran_in != asked)
      strays[asked.name()][ran_in.name()].push_back(result.name);
  }
  Strings clauses;
  for (const auto& [asked, names_by_precision] : strays) {
    Strings parts;
    for (const auto& [precision, names] : names_by_precision)
      parts.push_back(fmt::format("{} ran in {}", enumerate(names), precision));
    clauses.push_back(fmt::format("{}, where {} was asked for", enumerate(parts), asked));
  }
  if (clauses.empty()) return std::nullopt;
  return fmt::format("Not like for like: {}.", join(clauses, "; "));
}

Caveat agreement_notes(const CaseResult& outcome) {
  Strings notes;
  Strings told;
  for (const Result& result : outcome.results) {
    const auto& note = result.agreement.note;
    if (result.status != Status::ok || !note || contains(told, *note)) continue;
    told.push_back(*note);
    const Strings names =
        ranked_where(outcome, [&](const Result& one) { return one.agreement.note == note; });
    notes.push_back(fmt::format("As for {}, {}.", enumerate(names), *note));
  }
  return notes.empty() ? Caveat() : join(notes, " ");
}

Caveat other_threads(const CaseResult& outcome) {
  const Strings names = ranked_where(outcome, [&](const Result& result) {
    const auto threads = setting_of(result.effective, setting::kThreadsUsed);
    return threads && *threads != outcome.spec.threads;
  });
  if (names.empty()) return std::nullopt;
  return fmt::format("{} did not keep to --threads {}.", enumerate(names), outcome.spec.threads);
}

Caveat unchecked(const CaseResult& outcome, const OutputChecker& checker) {
  const Strings names = ranked_where(outcome, [](const Result& result) {
    // One that has an error has a note that says why.
    return result.agreement.state == AgreementState::unchecked && !result.agreement.error;
  });
  if (names.empty()) return std::nullopt;
  auto why_missing = checker.why_missing();
  if (const auto reduced = checker.reduced_reference(); reduced && !why_missing)
    why_missing = fmt::format("the only outputs are in {}", reduced->name());
  const auto is_checked = [](const Result& result) { return result.is_checked(); };
  if (!why_missing && checker.has_reference() && ranked_where(outcome, is_checked).empty())
    why_missing = "no other contender gave the same outputs";
  return fmt::format(
      "Agreement is unchecked for {}: {}.", enumerate(names),
      why_missing ? "there is no reference, as " + *why_missing : "no outputs to compare");
}

Caveat too_few_samples(const CaseResult& outcome, const Rules& rules) {
  const Strings names =
      ranked_where(outcome, [](const Result& result) { return !result.latency_ms.low; });
  if (names.empty() || !outcome.complete) return std::nullopt;
  return fmt::format("There are too few samples of {} for an interval; raise {}.", enumerate(names),
                     rules.protocol == Protocol::classic ? "--repeats" : "--budget");
}

Caveat unsettled(const std::vector<ContenderRun*>& contenders, const Rules& rules) {
  Strings names;
  for (const ContenderRun* contender : contenders) {
    if (!contender->has_failed() && contender->timings().turns() > 0 &&
        contender->never_settled()) {
      names.push_back(contender->name());
    }
  }
  if (names.empty() || rules.protocol == Protocol::classic) return std::nullopt;
  return fmt::format("The times of {} never settled, so a longer run may differ.",
                     enumerate(names));
}

Caveat contention(const CaseResult& outcome) {
  if (!outcome.was_contended()) return std::nullopt;
  return fmt::format(
      "Contention: other programs or the hypervisor took {:.1f} of the {}, so times are inflated.",
      outcome.foreign_cores.value_or(0),
      count_of(static_cast<std::size_t>(outcome.spec.threads), "core"));
}

Caveat shared_card(const CaseResult& outcome) {
  const double held = outcome.foreign_device_mib.value_or(0);
  if (held == 0) return std::nullopt;
  return fmt::format("Other programs held {} of the GPU; if they kept it busy, times are inflated.",
                     format_bytes(static_cast<Bytes>(held) * kMiB));
}

Caveat throttling(const CaseResult& outcome) {
  if (outcome.throttled_by.empty()) return std::nullopt;
  return fmt::format("The GPU was throttled by {}.", enumerate(outcome.throttled_by));
}

Caveat copied_outputs(const CaseResult& outcome) {
  const Strings names = ranked_where(outcome, [](const Result& result) {
    return setting_of(result.effective, setting::kCopiesOutputs).value_or(false);
  });
  if (names.empty()) return std::nullopt;
  return fmt::format("The times of {} include copying the outputs to the host.", enumerate(names));
}

Caveat schedule(const CaseResult& outcome) {
  switch (outcome.schedule) {
    case Schedule::interleaved:
      break;
    case Schedule::grouped:
      return "The contenders did not fit in memory together, so they raced in groups that shared "
             "a pacer.";
    case Schedule::alternating:
      return "Two contenders did not fit in memory together, so their launches alternated.";
    case Schedule::sequential:
      return "Classic protocol: means, one contender after another, so any drift of the machine "
             "counts as a difference.";
  }
  return std::nullopt;
}

}  // namespace

Strings caveats_of(const CaseResult& outcome, const std::vector<ContenderRun*>& contenders,
                   const RaceState& state, bool is_search) {
  Strings caveats;
  for (const Caveat& caveat :
       {interruption(outcome), is_search ? Caveat() : mixed_precision(outcome),
        definition_of(outcome.spec.task).caveat(outcome), agreement_notes(outcome),
        is_search ? Caveat() : other_threads(outcome), unchecked(outcome, state.checker),
        too_few_samples(outcome, state.rules), unsettled(contenders, state.rules),
        contention(outcome), shared_card(outcome), throttling(outcome), copied_outputs(outcome),
        schedule(outcome)}) {
    if (caveat) caveats.push_back(*caveat);
  }
  return caveats;
}

}  // namespace mlrace
