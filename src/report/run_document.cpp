#include "report/run_document.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "domain/describe.hpp"
#include "report/capacity.hpp"
#include "report/case_table.hpp"
#include "report/data_report.hpp"
#include "report/findings_report.hpp"
#include "report/next_steps.hpp"
#include "report/sentence.hpp"
#include "report/summary.hpp"
#include "report/time_report.hpp"
#include "report/tuning_report.hpp"
#include "report/winner_map.hpp"

namespace mlrace {
namespace {

void add_section(Document& document, std::string title, Document content) {
  if (content.empty()) return;
  document.emplace_back(Heading{std::move(title)});
  std::ranges::move(content, std::back_inserter(document));
}

void add_case(Document& document, const CaseResult& outcome, const Rules& rules,
              const Strings& shared) {
  const auto& results = outcome.results;
  const auto node = results.empty() ? std::nullopt : results.front().node;
  document.emplace_back(Heading{describe(outcome.spec) + own_settings(outcome.spec, shared) +
                                (node ? ", on " + *node : "")});
  // A reason that all share is said once, in the sentence.
  const bool none_applies = std::ranges::all_of(results, [&](const Result& result) {
    return result.status == Status::too_long && result.reason == results.front().reason;
  });
  if (none_applies) {
    document.emplace_back(Paragraph{"too_long. " + verdict_sentence(outcome, rules), Tone::quiet});
    return;
  }
  append(document, describe_inputs(outcome));
  document.emplace_back(case_table(outcome, rules.protocol));
  std::ranges::move(case_conclusion(outcome, rules), std::back_inserter(document));
  add_section(document, "Samples", sample_table(outcome));
  add_section(document, "Where the time goes", where_time_goes(outcome, rules));
  add_section(document, "Where outputs part", where_outputs_part(outcome));
  add_section(document, "Remedies", tested_advice(outcome));
}

// One that several cases share is said once.
Document notes_on(const Run& run, const Strings& shared) {
  constexpr std::size_t kMostNamed = 2;
  std::vector<Paragraph> notes;
  std::map<std::string, Strings> cases;
  for (const auto& [position, outcome] : run.cases) {
    for (const Block& block : case_notes(outcome)) {
      const auto& note = std::get<Paragraph>(block);
      if (!cases.contains(note.text)) notes.push_back(note);
      cases[note.text].push_back(describe(outcome.spec) + own_settings(outcome.spec, shared));
    }
  }
  Document document;
  for (Paragraph& note : notes) {
    Strings& own = cases[note.text];
    if (own.size() < run.cases.size()) {
      const std::size_t more = own.size() - std::min(own.size(), kMostNamed);
      own.resize(own.size() - more);
      if (more > 0) own.push_back(fmt::format("and {} more", more));
      note.text += fmt::format(" ({})", join(own, "; "));
    }
    document.emplace_back(std::move(note));
  }
  return document;
}

bool are_cut_alike(const std::vector<Model>& models) {
  return std::ranges::all_of(models, [&](const Model& model) {
    return model.layers == models.front().layers && model.overrides.empty();
  });
}

// What holds for every case, so that the tables need only what varies.
std::string setting_line(const Run& run, Strings parts) {
  const Plan& plan = run.plan;
  const auto stops_short = [](const auto& entry) { return entry.second.backbone_only; };
  if (std::ranges::any_of(run.cases, stops_short)) {
    const bool is_general = std::ranges::all_of(run.cases, stops_short);
    parts.push_back(is_general ? "backbone only" : "backbone only in " + Task().name());
  }
  if (std::ranges::count(plan.models, Weights::random, &Model::weights) > 0) {
    parts.emplace_back("seeded weights");
  }
  if (!plan.models.empty() && plan.models.front().layers && are_cut_alike(plan.models)) {
    parts.push_back("cut to " + describe_changes(plan.models.front()));
  }
  const bool is_foreign = run.imported && run.imported->is_foreign();
  if (plan.rules.protocol == Protocol::classic && !is_foreign)
    parts.emplace_back("classic protocol");
  if (plan.price) parts.push_back(fmt::format("at {:g} an hour", *plan.price));
  if (!plan.tags.empty()) parts.push_back(describe_tags(plan.tags));
  return fmt::format("Run {} on {}: {}", run.id, describe_hardware(run), join(parts, ", "));
}

void add_changes(Document& document, const std::vector<Model>& models) {
  if (are_cut_alike(models)) return;
  Strings changed;
  for (const Model& model : models) {
    const std::string changes = describe_changes(model);
    if (!changes.empty()) changed.push_back(fmt::format("{} has {}", model.name, changes));
  }
  document.emplace_back(
      Paragraph{fmt::format("Not as published: {}.", join(changed, "; ")), Tone::warning});
}

// The key to the marks in the tables.
void add_marks(Document& document, const Run& run) {
  bool has_cached = false;
  bool has_overlapped = false;
  for (const auto& [position, outcome] : run.cases) {
    for (const Result& result : outcome.results) {
      if (result.status != Status::ok || outcome.spec.precision == Precision::any) continue;
      has_cached = has_cached || found_compiled_code(result);
      has_overlapped = has_overlapped || result.cold.has_overlapped();
    }
  }
  if (has_cached) {
    document.emplace_back(
        Paragraph{"A first call marked * found its compiled code in the cache.", Tone::quiet, '*'});
  }
  if (has_overlapped) {
    document.emplace_back(Paragraph{
        "A time marked ~ was taken while other workers started; --overlap 1 takes it alone.",
        Tone::quiet, '~'});
  }
}

}  // namespace

Document run_preamble(const Run& run) {
  const auto& cases = run.plan.cases;
  // A tune's candidates differ in their settings, and its answer comes before any table.
  const Strings settings = run.tuning ? Strings{"a tune"} : shared_settings(cases);
  Document document{Paragraph{setting_line(run, settings), Tone::quiet}};
  if (run.imported) document.emplace_back(Paragraph{describe_origin(run), Tone::warning});
  add_changes(document, run.plan.models);
  if (!run.tuning) add_marks(document, run);
  if (run.imported) {
    if (!run.is_complete()) document.emplace_back(Paragraph{"It was not finished.", Tone::warning});
  } else if (const std::size_t finished = run.finished_cases(); finished < cases.size()) {
    document.emplace_back(Paragraph{fmt::format("{} of {} finished; for the rest: mlrace resume {}",
                                                finished, count_of(cases.size(), "case"), run.id),
                                    Tone::warning});
  }
  return document;
}

Document run_document(const Run& run) {
  const Strings shared = shared_settings(run.plan.cases);
  Document document = run_preamble(run);
  if (run.plan.seeks_largest_batch) {
    std::ranges::move(capacity_document(run), std::back_inserter(document));
    return document;
  }
  if (run.tuning) {
    append(document, tuning_document(*run.tuning));
    add_marks(document, run);
  }
  for (const auto& [position, outcome] : run.cases) {
    add_case(document, outcome, run.plan.rules, shared);
  }
  add_section(document, "Notes", notes_on(run, shared));
  if (run.tuning) return document;
  add_winner_maps(document, run);
  add_summary(document, run);
  Document next = how_to_settle(run);
  std::ranges::move(how_to_take_it(run), std::back_inserter(next));
  add_section(document, "Next", std::move(next));
  return document;
}

}  // namespace mlrace
