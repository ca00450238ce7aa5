#include "tune/report.hpp"

#include <fmt/format.h>

#include "domain/json.hpp"
#include "report/case_table.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

// A race's table, less its cold costs, and with the error over all the texts.
Table trade_off(CaseResult outcome, const Tuning& tuning) {
  for (Result& result : outcome.results) result.agreement.error = tuning.error_of(result);
  return case_table(outcome, Protocol::race, Columns::trade_off);
}

std::string conclusion(const Tuning& tuning) {
  const auto& [speedup, low, high] = tuning.speedup;
  std::string text = fmt::format("{} takes {} ms", tuning.result.name,
                                 format_number(tuning.result.latency_ms.median.value_or(0)));
  if (speedup) text += fmt::format(", and is {:.2f}x", *speedup);
  if (low && high) text += fmt::format(" ({:.2f}-{:.2f})", *low, *high);
  if (speedup) text += " as fast as PyTorch";
  return text + fmt::format(", at an error of {:.1e}.", tuning.error_of(tuning.result).value_or(0));
}

}  // namespace

Document tuning_document(const Tuning& tuning) {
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
  }
  if (document.empty()) document.emplace_back(trade_off({.results = tuning.excluded}, tuning));
  if (!tuning.winner) {
    document.emplace_back(Paragraph{"Nothing ran and agreed, so there is no bundle.", Tone::bad});
    return document;
  }
  document.emplace_back(Paragraph{conclusion(tuning), Tone::strong});
  const Verdict& verdict = tuning.stages.back().outcome().verdict;
  Strings level = verdict.fastest;
  std::erase(level, tuning.result.name);
  if (!level.empty()) {
    document.emplace_back(
        Paragraph{fmt::format("It was not shown faster than {}.", enumerate(level))});
  }
  for (const std::string& caveat : verdict.caveats)
    document.emplace_back(Paragraph{caveat, Tone::warning});
  document.emplace_back(Paragraph{fmt::format("The bundle is in {}", tuning.bundle.string())});
  return document;
}

Json tuning_json(const Tuning& tuning) {
  Json json{{"schema", 1},
            {"bundle", nullptr},
            {"winner", nullptr},
            {"errors", tuning.errors},
            {"excluded", Json::array()},
            {"stages", Json::array()}};
  if (const auto& winner = tuning.winner) {
    const auto& [value, low, high] = tuning.speedup;
    json["bundle"] = tuning.bundle;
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

}  // namespace mlrace
