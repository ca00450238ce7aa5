#include "tune/report.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "domain/catalogue.hpp"
#include "domain/describe.hpp"
#include "domain/json.hpp"
#include "report/case_table.hpp"
#include "report/data_report.hpp"
#include "support/names.hpp"
#include "support/record.hpp"
#include "tune/recipe_report.hpp"

namespace mlrace {
namespace {

// A race's table, less its cold costs, and with the error over all the texts.
Table trade_off(CaseResult outcome, const Tuning& tuning) {
  for (Result& result : outcome.results) result.agreement.error = tuning.error_of(result);
  return case_table(outcome, Protocol::race, Columns::trade_off);
}

std::string conclusion(const Tuning& tuning) {
  if (!tuning.winner) return "Nothing ran and agreed, so there is no bundle.";
  const auto& [speedup, low, high] = tuning.speedup;
  const double ms = tuning.result.latency_ms.median.value_or(0);
  const double batch = tuning.stages.back().outcome().spec.batch;
  std::string text = tuning.goal == Goal::throughput
                         ? fmt::format("{} answers {} examples a second", tuning.result.name,
                                       format_number(batch * std::milli::den / ms))
                         : fmt::format("{} takes {} ms", tuning.result.name, format_number(ms));
  if (const Figure rate = tuning.result.generated.decode_tokens_per_s)
    text += fmt::format(", decodes {} tokens a second", format_number(*rate));
  std::string original =
      tuning.reference == Catalogue::kReference ? "PyTorch" : "the file on " + tuning.reference;
  if (tuning.has_raced_library) original = tuning.library + ", from raw input to answer";
  if (speedup && low && high && *low > 1)
    text += fmt::format(", and is {:.2f}x ({:.2f}-{:.2f}) as fast as {}", *speedup, *low, *high,
                        original);
  if (!tuning.result.quality)
    text += fmt::format(", at an error of {:.1e}", tuning.error_of(tuning.result).value_or(0));
  const auto& results = tuning.stages.back().outcome().results;
  const auto reference = std::ranges::find(results, tuning.reference, &Result::name);
  if (reference != results.end() && reference->status == Status::out_of_memory)
    return text + ". The original does not fit in memory, so there is no speed-up to show.";
  return text + (low > 1 ? "." : fmt::format(". It was not shown faster than {}.", original));
}

std::string refusal(const std::string& fault) {
  return fmt::format("There is no bundle, as it failed its check: {}.", fault);
}

void add_over_limit(Document& document, const CaseResult& outcome, const Tuning& tuning) {
  Strings over;
  Strings unproven;
  for (const Result& result : outcome.results) {
    if (tuning.loses_too_much(result)) over.push_back(result.name);
    if (tuning.is_unproven(result)) unproven.push_back(result.name);
  }
  const auto add = [&](std::string_view words, const Strings& names) {
    if (names.empty()) return;
    document.emplace_back(
        Paragraph{fmt::format("{} --max-drop: {}.", words, enumerate(names)), Tone::warning});
  };
  add("Over", over);
  add("Not shown to be within", unproven);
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

void add_check(Document& document, const BundleCheck& check, const std::string& library) {
  const Quality& quality = check.quality;
  document.emplace_back(Paragraph{
      quality.is_of_text()
          ? fmt::format("From prompt to text, the bundle passed its check on {}, and {}.",
                        count_of(check.hard_texts, "hard prompt"), describe_drop(quality))
          : fmt::format(
                "From raw input to answer, the bundle passed its check{} on {}{}: {}.",
                library.empty() ? "" : " against " + library, count_of(check.examples, "example"),
                check.hard_texts > 0 ? " and " + count_of(check.hard_texts, "hard one") : "",
                quality.same_answers == 1 ? "every example gets the original's answer"
                                          : describe_drop(quality))});
}

Document bundle_document(const Tuning& tuning) {
  Document document;
  for (const Tuning::Stage& stage : tuning.stages) {
    CaseResult outcome = stage.outcome();
    if (document.empty()) {
      document.emplace_back(Paragraph{
          fmt::format("{}, on {}", describe(outcome.spec), stage.run.machine.cpu), Tone::quiet});
      outcome.results.insert(outcome.results.end(), tuning.excluded.begin(), tuning.excluded.end());
    }
    document.emplace_back(Heading{fmt::format("{} (run {})", stage.title, stage.run.id)});
    document.emplace_back(trade_off(outcome, tuning));
    add_over_limit(document, outcome, tuning);
  }
  if (document.empty()) document.emplace_back(trade_off({.results = tuning.excluded}, tuning));
  if (!tuning.winner) {
    document.emplace_back(Paragraph{conclusion(tuning), Tone::bad});
    return document;
  }
  document.emplace_back(Paragraph{conclusion(tuning), Tone::strong});
  const Verdict& verdict = tuning.stages.back().outcome().verdict;
  if (!verdict.fastest.empty() && verdict.fastest.front() != tuning.result.name &&
      verdict.fastest.front() != tuning.reference) {
    document.emplace_back(Paragraph{fmt::format(
        "{} led, but was not shown both better and within the limit.", verdict.fastest.front())});
  }
  for (const std::string& caveat : verdict.caveats)
    document.emplace_back(Paragraph{caveat, Tone::warning});
  if (tuning.advice) document.emplace_back(Paragraph{*tuning.advice});
  for (const auto& sentence : {tuning.too_few, prospect(tuning)}) {
    if (sentence) document.emplace_back(Paragraph{*sentence, Tone::warning});
  }
  if (tuning.check && !tuning.fault) add_check(document, *tuning.check, tuning.library);
  document.emplace_back(
      tuning.fault ? Paragraph{refusal(*tuning.fault), Tone::bad}
                   : Paragraph{fmt::format("The bundle is in {}", tuning.bundle.string())});
  return document;
}

Json json_of_one(const Tuning& tuning) {
  Json json{{"schema", 1},
            {"sentence", tuning.fault ? refusal(*tuning.fault) : conclusion(tuning)},
            {"bundle", nullptr},
            {"recipe", nullptr},
            {"ladder", Json::array()},
            {"winner", nullptr},
            {"check", nullptr},
{"served", nullptr},
            {"library", tuning.library.empty() ? Json() : Json(tuning.library)},
            {"fault", tuning.fault},
            {"too_few_examples", tuning.too_few},
            {"prospect", prospect(tuning)},
            {"errors", tuning.errors},
            {"excluded", Json::array()},
            {"stages", Json::array()}};
  if (const auto& winner = tuning.winner) {
    const auto& [value, low, high] = tuning.speedup;
    if (!tuning.bundle.empty()) json["bundle"] = tuning.bundle;
    json["winner"] = {{"name", winner->name},
                      {"stack", winner->stack},
                      {"precision", winner->precision.value_or(Precision()).name()},
                      {"threads", as_run_by(*winner, tuning.stages.back().outcome().spec).threads},
                      {"options", winner->options},
                      {"latency_ms", tuning.result.latency_ms.median},
                      {"speedup", {{"value", value}, {"low", low}, {"high", high}}},
                      {"error", tuning.error_of(tuning.result)},
                      {"peak_rss_mib", tuning.result.peak_rss_mib}};
  }
  if (const auto& recipe = tuning.recipe) {
    json.update(Json{{"sentence", recipe_sentence(tuning, *recipe)},
                     {"recipe", recipe->file ? Json(recipe->file->string()) : Json()},
                     {"ladder", encode(recipe->ladder)},
                     {"recipe_over_winner", encode(recipe->over_winner)},
                     {"search_s", recipe->took.count()}});
  }
  if (tuning.served) {
    json["served"] = {{"name", tuning.served->name},
                      {"max_rate", tuning.served->serving.value_or(Serving()).max_rate}};
  }
  if (const auto& check = tuning.check) {
    json["check"] = {{"examples", check->examples},
                     {"hard_texts", check->hard_texts},
                     {"error", check->error},
                     {"quality", check->quality}};
  }
  for (const Result& result : tuning.excluded) {
    json["excluded"].push_back(
        {{"name", result.name}, {"status", name_of(result.status)}, {"reason", result.reason}});
  }
  for (const Tuning::Stage& stage : tuning.stages) {
    json["stages"].push_back(
        {{"title", stage.title}, {"run", stage.run.id}, {"case", stage.outcome()}});
  }
  return json;
}

std::string sentence_beside(const Tuning& tuning) {
  if (tuning.fault) return fmt::format("There is no bundle beside it: {}.", *tuning.fault);
  if (!tuning.winner && !tuning.excluded.empty()) {
    return fmt::format("There is no bundle beside it: {}.",
                       tuning.excluded.front().reason.value_or(""));
  }
  if (!tuning.winner) return conclusion(tuning);
  return fmt::format("The bundle is in {}. There, {}", tuning.bundle.string(), conclusion(tuning));
}

}  // namespace

Document tuning_document(const Tuning& tuning) {
  if (!tuning.recipe) return bundle_document(tuning);
  Document document = recipe_document(tuning, *tuning.recipe);
  for (const Tuning& beside : tuning.beside) {
    document.emplace_back(
        Paragraph{sentence_beside(beside), beside.bundle.empty() ? Tone::warning : Tone::plain});
  }
  return document;
}

Json tuning_json(const Tuning& tuning) {
  Json json = json_of_one(tuning);
  for (const Tuning& beside : tuning.beside) {
    json["beside"] = json_of_one(beside);
    json["bundle"] = json["beside"]["bundle"];
  }
  return json;
}

}  // namespace mlrace
