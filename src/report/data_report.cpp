#include "report/data_report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "domain/describe.hpp"

namespace mlrace {
namespace {

// In percent, without the sign that a tiny negative value would keep.
std::string points(double share) {
  const double rounded = std::round(1000 * share) / 10;
  return fmt::format("{:.1f}", rounded == 0 ? 0.0 : rounded);
}

std::string percent_or_dash(Figure share) { return share ? points(*share) + "%" : "-"; }

std::string drop_cell(const Quality& quality) {
  if (!quality.drop_low || !quality.drop_high || quality.drop_low == quality.drop_high) return "-";
  return fmt::format("{} ({} to {})", percent_or_dash(quality.drop), points(*quality.drop_low),
                     points(*quality.drop_high));
}

std::string examples_sentence(const DataUse& data) {
  std::string sentence = fmt::format(
      "It ran {} on {}{}", data.head, count_of(data.examples, "example"),
      data.has_labels ? " with labels."
                      : " without labels, so the reference's answers stand in for them.");
  if (data.calibration > 0) sentence += fmt::format(" Another {} calibrated.", data.calibration);
  if (data.batches > 1)
    sentence += fmt::format(" A time is the mean over {} typical batches.", data.batches);
  return sentence;
}

Paragraph preprocessing_paragraph(double ms, const std::vector<Result>& results) {
  const bool is_bottleneck = std::ranges::any_of(
      results, [&](const Result& result) { return result.latency_ms.median.value_or(ms) < ms; });
  return {fmt::format("Pre-processing takes another {} ms a batch{}.", format_number(ms),
                      is_bottleneck ? ", which is more than the fastest contender takes" : ""),
          is_bottleneck ? Tone::warning : Tone::quiet};
}

}  // namespace

void for_each_quality_column(const CaseResult& outcome, const Result& result,
                             const ColumnSink& column) {
  const auto graded = std::ranges::find_if(
      outcome.results, [](const Result& one) { return one.quality.has_value(); });
  if (graded == outcome.results.end()) return;
  const Quality quality = result.quality.value_or(Quality());
  column({describe_metric(graded->quality.value_or(Quality())), true},
         percent_or_dash(quality.value));
  column({"drop"}, drop_cell(quality));
  column({"same answers", true, 1}, percent_or_dash(quality.same_answers));
}

Document describe_inputs(const CaseResult& outcome) {
  Document document;
  if (outcome.verdict.kind == VerdictKind::none && !outcome.data) return document;
  if (const auto& texts = outcome.texts) {
    document.emplace_back(Paragraph{fmt::format("It used {} of the {} in --inputs.", texts->used,
                                                count_of(texts->given, "text")),
                                    Tone::quiet});
  }
  if (!outcome.data) return document;
  const DataUse& data = *outcome.data;
  document.emplace_back(Paragraph{examples_sentence(data), Tone::quiet});
  if (data.preprocess_ms)
    document.emplace_back(preprocessing_paragraph(*data.preprocess_ms, outcome.results));
  if (data.truncated > 0) {
    document.emplace_back(Paragraph{
        fmt::format("{} of the {} {} too long, and truncated.", data.truncated,
                    count_of(data.examples, "example"), data.truncated == 1 ? "was" : "were"),
        Tone::warning});
  }
  return document;
}

}  // namespace mlrace
