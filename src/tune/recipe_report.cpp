#include "tune/recipe_report.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "domain/describe.hpp"
#include "tune/choice.hpp"

namespace mlrace {
namespace {

std::string times(const Estimate& ratio) {
  if (!ratio.value) return "-";
  const std::string value = fmt::format("{:.2f}x", *ratio.value);
  if (!ratio.low || !ratio.high || *ratio.high > 4 * *ratio.low) return value;
  return fmt::format("{} ({:.2f}-{:.2f})", value, *ratio.low, *ratio.high);
}

Table ladder_table(const std::vector<Rung>& ladder) {
  const auto number = [](Figure value) { return value ? format_number(*value) : "-"; };
  Table table{{{"step"}, {"ms", true}, {"gain"}, {"start s", true}, {"pays after", true}}};
  for (const Rung& rung : ladder) {
    const auto calls = static_cast<std::size_t>(rung.pays_after.value_or(0));
    table.rows.push_back(
        {{(table.rows.empty() ? "" : "+ ") + rung.change, number(rung.latency_ms), times(rung.gain),
          number(rung.start_s), rung.pays_after ? count_of(calls, "call") : "-"}});
  }
  return table;
}

std::string why_not_taken(const Result& result, const std::string& rival, const Tuning& tuning) {
  if (result.reason) return *result.reason;
  if (tuning.loses_too_much(result))
    return fmt::format("over --max-drop: it {}", describe_drop(result.quality.value_or(Quality())));
  if (tuning.is_unproven(result)) return "not shown to be within --max-drop";
  if (!result.is_checked()) return "it could not be checked";
  const Figure ratio = result.vs_baseline.value_or(BaselineRatio()).ratio.value;
  return ratio ? fmt::format("{:.2f}x as fast as {}", 1 / *ratio, rival) : "not timed";
}

Table table_of_the_rest(const Tuning& tuning, const RecipeSearch& search) {
  Table table{{{"not taken"}, {"why"}}};
  Strings seen;
  for (const Rung& rung : search.ladder) seen.push_back(rung.name);
  const auto add = [&](const std::vector<Result>& results, const std::string& rival) {
    for (const Result& result : results) {
      if (contains(seen, result.name) || result.stack == Catalogue::kScript) continue;
      seen.push_back(result.name);
      table.rows.push_back({{result.name}, Tone::quiet, why_not_taken(result, rival, tuning)});
    }
  };
  for (const Tuning::Stage& stage : tuning.stages)
    add(stage.outcome().results, stage.run.plan.rules.gate.baseline.value_or(""));
  add(tuning.excluded, "");
  return table;
}

}  // namespace

std::string recipe_sentence(const Tuning& tuning, const RecipeSearch& search) {
  if (tuning.fault)
    return fmt::format("There is no recipe, as it failed its check: {}.", *tuning.fault);
  if (!tuning.winner) return "Nothing ran and agreed, so there is no recipe.";
  const std::string text = fmt::format("{} takes {} ms", tuning.result.name,
                                       format_number(tuning.result.latency_ms.median.value_or(0)));
  if (search.ladder.size() < 2) return text + ". Nothing that was tried was shown faster.";
  if (!is_shown_gain(tuning.speedup)) {
    return text +
           fmt::format(". In the last race it was not shown faster than {}.", tuning.reference);
  }
  return text + fmt::format(", and is {} as fast as {} at its defaults.", times(tuning.speedup),
                            tuning.reference);
}

Document recipe_document(const Tuning& tuning, const RecipeSearch& search) {
  Document document;
  if (!tuning.stages.empty()) {
    const Tuning::Stage& last = tuning.stages.back();
    const Case& spec = last.outcome().spec;
    const Machine& machine = last.run.machine;
    document.emplace_back(
        Paragraph{fmt::format("{}, {}, on {}", describe(spec), spec.task.name(),
                              spec.on_gpu() ? machine.gpus.at(spec.gpu_index()).name : machine.cpu),
                  Tone::quiet});
  }
  document.emplace_back(
      Paragraph{recipe_sentence(tuning, search), search.file ? Tone::strong : Tone::bad});
  if (!search.ladder.empty()) document.emplace_back(ladder_table(search.ladder));
  if (Table rest = table_of_the_rest(tuning, search); !rest.rows.empty())
    document.emplace_back(std::move(rest));
  if (!search.file) return document;

  const auto& quality = tuning.result.quality;
  document.emplace_back(Paragraph{fmt::format(
      "In a new process the recipe agreed with the reference{}, and took {:.2f} of the winner's "
      "time (run {}). The search took {}.",
      quality && quality->drop ? fmt::format(" (it {})", describe_drop(*quality)) : "",
      search.over_winner.value.value_or(0), tuning.stages.back().run.id,
      format_duration(search.took))});
  if (tuning.advice) document.emplace_back(Paragraph{*tuning.advice});
  document.emplace_back(
      Paragraph{fmt::format("The recipe is {}. Import it, and call load() or optimize(your_model).",
                            search.file->string())});
  return document;
}

}  // namespace mlrace
