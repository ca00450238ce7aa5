#include "tune/summary.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/cost.hpp"
#include "domain/describe.hpp"
#include "report/data_report.hpp"
#include "report/sentence.hpp"
#include "support/json.hpp"
#include "tune/choice.hpp"
#include "tune/rejections.hpp"

namespace mlrace {
namespace {

std::string bundle_sentence(const Tuning& tuning) {
  const CaseResult& last = tuning.stages.back().outcome();
  const double ms = tuning.result.latency_ms.median.value_or(0);
  std::string text =
      tuning.goal == Goal::throughput
          ? fmt::format("{} answers {} examples a second", tuning.result.name,
                        format_number(last.spec.batch / Seconds(Milliseconds(ms)).count()))
          : fmt::format("{} takes {} ms", tuning.result.name, format_number(ms));
  if (const Figure rate = tuning.result.generated.decode_tokens_per_s)
    text += fmt::format(", decodes {} tokens a second", format_number(*rate));
  std::string original =
      tuning.reference == Catalogue::kReference ? "PyTorch" : "the file on " + tuning.reference;
  if (tuning.has_raced_library) original = tuning.library + ", from raw input to answer";
  const bool is_faster = tuning.speedup.low > 1;
  if (is_faster)
    text += fmt::format(", and is {} as fast as {}", format_ratio(tuning.speedup), original);
  if (!tuning.result.quality)
    text += fmt::format(", at an error of {:.1e}", tuning.error_of(tuning.result).value_or(0));
  const auto reference = std::ranges::find(last.results, tuning.reference, &Result::name);
  if (reference != last.results.end() && reference->status == Status::out_of_memory)
    return text + ". The original does not fit in memory, so there is no speed-up to show.";
  return text + (is_faster ? "." : fmt::format(". It was not shown faster than {}.", original));
}

std::string recipe_sentence(const Tuning& tuning, const RecipeSearch& search) {
  const std::string text = fmt::format("{} takes {} ms", tuning.result.name,
                                       format_number(tuning.result.latency_ms.median.value_or(0)));
  if (search.ladder.size() < 2) return text + ". Nothing that was tried was shown faster.";
  if (!is_shown_gain(tuning.speedup)) {
    return text +
           fmt::format(". In the last race it was not shown faster than {}.", tuning.reference);
  }
  return text + fmt::format(", and is {} as fast as {} at its defaults.",
                            format_ratio(tuning.speedup), tuning.reference);
}

std::string check_sentence(const BundleCheck& check, const std::string& library) {
  const Quality& quality = check.quality;
  if (quality.is_of_text()) {
    return fmt::format("From prompt to text, the bundle passed its check on {}, and {}.",
                       count_of(check.hard_texts, "hard prompt"), describe_drop(quality));
  }
  return fmt::format("From raw input to answer, the bundle passed its check{} on {}{}: {}.",
                     library.empty() ? "" : " against " + library,
                     count_of(check.examples, "example"),
                     check.hard_texts > 0 ? " and " + count_of(check.hard_texts, "hard one") : "",
                     quality.same_answers == 1 ? "every example gets the original's answer"
                                               : describe_drop(quality));
}

// JSON's string is Python's too.
std::string python_text(const Path& path) { return dump_json(path.string()); }

void add_bundle(TuningSummary& summary, const Tuning& tuning) {
  if (tuning.check) summary.findings.push_back(check_sentence(*tuning.check, tuning.library));
  if (const auto& served = tuning.served; served && served->serving) {
    summary.findings.push_back(
        fmt::format("Its server holds {} requests a second within --slo, with the {} settings.",
                    format_figure(served->serving->max_rate), served->name));
  }
  if (const auto& guesses = tuning.guesses) {
    summary.findings.push_back(fmt::format(
        "Its guesses by {} make it {} as fast again on your {}, with the same answers. On other "
        "prompts, a near-tie may fall the other way.",
        guesses->name, format_ratio(guesses->gain), count_of(guesses->prompts, "prompt")));
  }
  summary.findings.push_back("The bundle is in " + tuning.bundle.string());
  const std::string folder = shell_quote(tuning.bundle.string());
  if (tuning.check) {
    summary.calls.push_back(fmt::format("mlrace predict {} < inputs.txt", folder));
    if (!tuning.check->quality.is_of_text() || tuning.result.stack == "llama.cpp")
      summary.calls.push_back("mlrace serve " + folder);
  }
  summary.calls.push_back(
      fmt::format("import mlrace; model = mlrace.load({})", python_text(tuning.bundle)));
}

void add_recipe(TuningSummary& summary, const Tuning& tuning, const RecipeSearch& search) {
  const auto& quality = tuning.result.quality;
  summary.findings.push_back(fmt::format(
      "In a new process the recipe agreed with the reference{}, and took {:.2f} of the winner's "
      "time. The search took {}.",
      quality && quality->drop ? fmt::format(" ({})", describe_drop(*quality)) : "",
      search.over_winner.value.value_or(0), format_duration(search.took)));
  summary.findings.push_back("The recipe is " + search.file.value_or("").string());
  summary.calls.emplace_back("import recipe; model = recipe.load()  # or recipe.optimize(yours)");
}

void add_bundle_beside(TuningSummary& summary, const Tuning& beside) {
  if (!beside.bundle.empty()) {
    summary.findings.push_back(fmt::format("The bundle is in {}. There, {}", beside.bundle.string(),
                                           bundle_sentence(beside)));
    return;
  }
  const auto first_reason = beside.excluded.empty() ? std::nullopt : beside.excluded.front().reason;
  summary.caveats.push_back(
      fmt::format("There is no bundle beside it: {}.",
                  beside.fault.value_or(first_reason.value_or("nothing ran and agreed"))));
}

}  // namespace

std::string tuning_sentence(const Tuning& tuning) {
  const char* product = tuning.recipe ? "recipe" : "bundle";
  if (tuning.fault)
    return fmt::format("There is no {}, as it failed its check: {}.", product, *tuning.fault);
  if (!tuning.winner) return fmt::format("Nothing ran and agreed, so there is no {}.", product);
  return tuning.recipe ? recipe_sentence(tuning, *tuning.recipe) : bundle_sentence(tuning);
}

// Against the fastest that was shown within the limit, in the race where the two met.
std::optional<std::string> prospect(const Tuning& tuning) {
  if (tuning.stages.empty()) return std::nullopt;
  std::vector<Result> ranked = tuning.stages.front().outcome().results;
  std::erase_if(ranked,
                [&](const Result& one) { return !one.is_checked() || tuning.loses_too_much(one); });
  std::ranges::sort(ranked, {}, [](const Result& one) { return one.latency_ms.median; });
  if (ranked.empty() || !tuning.is_unproven(ranked.front())) return std::nullopt;
  const auto shown =
      std::ranges::find_if(ranked, [&](const Result& one) { return !tuning.is_unproven(one); });
  return prospect_sentence(ranked.front(), shown == ranked.end() ? nullptr : &*shown,
                           tuning.max_drop.value_or(0));
}

TuningSummary summarise(const Tuning& tuning) {
  TuningSummary summary{.sentence = tuning_sentence(tuning), .rejected = rejections_in(tuning)};
  if (tuning.winner && !tuning.fault) {
    summary.shipped = tuning.winner->name;
    if (tuning.recipe) {
      summary.ladder = tuning.recipe->ladder;
      add_recipe(summary, tuning, *tuning.recipe);
    } else {
      add_bundle(summary, tuning);
    }
    const CaseResult& last = tuning.stages.back().outcome();
    if (const Figure cost = tuning.served.value_or(tuning.result).cost_per_million) {
      summary.findings.push_back(
          fmt::format("A million {} cost {}.", paid_items(last.spec), format_number(*cost)));
    }
    summary.caveats = last.verdict.caveats;
  }
  for (const auto& sentence : {tuning.advice, tuning.too_few, prospect(tuning)}) {
    if (sentence && tuning.winner) summary.caveats.push_back(*sentence);
  }
  for (const Tuning& beside : tuning.beside) add_bundle_beside(summary, beside);
  return summary;
}

}  // namespace mlrace
