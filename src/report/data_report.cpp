#include "report/data_report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "domain/describe.hpp"

namespace mlrace {
namespace {

// To two digits, as it is only a forecast.
double rounded_up(double count) {
  const double step = std::max(1.0, std::pow(10, std::floor(std::log10(count)) - 1));
  return std::ceil(count / step) * step;
}

std::string drop_cell(const Quality& quality) {
  if (!quality.drop_low || !quality.drop_high || quality.drop_low == quality.drop_high) return "-";
  const auto points = [](double share) { return split(format_points(share), '%').front(); };
  return fmt::format("{} ({} to {})", format_points(quality.drop.value_or(0)),
                     points(*quality.drop_low), points(*quality.drop_high));
}

Paragraph passage_paragraph(const PassageUse& passage) {
  std::string text =
      fmt::format("Perplexity is on the second halves of {} of {} tokens, from {}{}.",
                  count_of(passage.windows, "window"), passage.window_tokens,
                  passage.is_cut_short ? "the start of " : "",
                  passage.revision ? "your data" : "mlrace's own English text; --data takes yours");
  if (passage.reference_precision) {
    text += fmt::format(" The reference is in {}, as fp32 does not fit in memory.",
                        *passage.reference_precision);
  }
  return {text, Tone::quiet};
}

std::string examples_sentence(const DataUse& data) {
  std::string sentence = fmt::format(
      "It ran {} on {}{}", data.head, count_of(data.examples, "example"),
      data.has_labels ? " with labels."
                      : " without labels, so the reference's answers stand in for them.");
  if (data.head == DataUse::kTraining) {
    sentence = fmt::format("It trained on batches from {}{}.", count_of(data.examples, "example"),
                           data.has_labels ? "" : ", with made-up labels");
  }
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

Table::Column column_for(const FigureSpec& spec) {
  return {spec.compact_title(), true, spec.compact.drop_priority};
}

void for_each_quality_column(const CaseResult& outcome, const Result& result,
                             const ColumnSink& column) {
  const auto graded = std::ranges::find_if(
      outcome.results, [](const Result& one) { return one.quality.has_value(); });
  if (graded == outcome.results.end()) return;
  const Quality quality = result.quality.value_or(Quality());
  const auto add = [&](const FigureSpec& spec) {
    column(column_for(spec), spec.compact_text(result));
  };
  if (graded->quality.value_or(Quality()).is_of_text()) {
    constexpr double kRounding = 5e-4;
    const bool is_exact = quality.drop_high.value_or(0) - quality.drop_low.value_or(0) < kRounding;
    add(figure::kPerplexity);
    column({"rise"}, is_exact ? figure::kDrop.compact_text(result) : drop_cell(quality));
    add(figure::kDivergence);
    add(figure::kSameTop);
    return;
  }
  Quality named = graded->quality.value_or(Quality());
  // A stored run may have the name that the metric has with labels.
  if (outcome.data && !outcome.data->has_labels) named.metric = without_labels(named.metric);
  const FigureSpec& value = named.metric == Quality::kOwn ? figure::kOwnMetric : figure::kQuality;
  column({describe_metric(named), true}, value.compact_text(result));
  if (named.mrr) {
    add(figure::kRecall);
    add(figure::kReciprocalRank);
  }
  column({"drop"}, drop_cell(quality));
  add(figure::kSameAnswers);
}

std::string prospect_sentence(const Result& unproven, const Result* taken, double limit) {
  const Quality quality = unproven.quality.value_or(Quality());
  const double drop = quality.drop.value_or(0);
  const double bound = quality.drop_bound.value_or(1);
  std::string sentence =
      fmt::format("--max-drop {:.1f}% would admit {}", std::ceil(1000 * bound) / 10, unproven.name);
  const double gain = taken == nullptr ? 0
                                       : taken->latency_ms.median.value_or(0) /
                                             unproven.latency_ms.median.value_or(HUGE_VAL);
  if (taken != nullptr && gain > 1)
    sentence += fmt::format(", which is about {:.1f}x as fast as {}", gain, taken->name);
  // A language model is scored on a fixed number of tokens.
  if (quality.is_of_text() || drop >= limit) return sentence + ".";
  // The margin shrinks with the number of examples while none differs, and with its root later.
  const double shrinkage = (bound - drop) / (limit - drop);
  const double examples = static_cast<double>(quality.examples) * shrinkage;
  return sentence + fmt::format(". To keep the limit, give about {:.0f} to {:.0f} examples.",
                                rounded_up(examples), rounded_up(examples * shrinkage));
}

std::optional<std::string> unproven_sentence(const CaseResult& outcome) {
  Strings names;
  const Result* fastest = nullptr;
  const Result* taken = nullptr;
  for (const Result& result : outcome.results) {
    if (outcome.verdict.choice && result.name == outcome.verdict.choice->name) taken = &result;
    if (result.status != Status::unproven) continue;
    names.push_back(result.name);
    if (fastest == nullptr || result.latency_ms.median < fastest->latency_ms.median)
      fastest = &result;
  }
  if (fastest == nullptr) return std::nullopt;
  const double limit = outcome.max_drop.value_or(0);
  return fmt::format("Not shown to be within --max-drop {:g}%, and timed only briefly: {}. {}",
                     100 * limit, enumerate(names), prospect_sentence(*fastest, taken, limit));
}

Document sample_table(const CaseResult& outcome) {
  if (!outcome.passage || !outcome.passage->prompt_end) return {};
  Table table{{{"contender"}}};
  for (const Result& result : outcome.results) {
    if (!result.generated.sample) continue;
    const Result& first =
        *std::ranges::find(outcome.results, result.generated.sample,
                           [](const Result& one) { return one.generated.sample; });
    const bool is_new = &first == &result;
    table.rows.push_back(
        {{result.name},
         is_new ? Tone::plain : Tone::quiet,
         is_new ? fmt::format(R"("{}")", *result.generated.sample) : "as " + first.name});
  }
  if (table.rows.empty()) return {};
  table.columns.push_back({"goes on"});
  return {Paragraph{fmt::format(R"(The prompt ends "...{}".)", *outcome.passage->prompt_end)},
          table};
}

Document describe_inputs(const CaseResult& outcome) {
  Document document;
  if (outcome.verdict.kind == VerdictKind::none && !outcome.data) return document;
  if (const auto& texts = outcome.texts) {
    document.emplace_back(Paragraph{fmt::format("It used {} of the {} in --inputs.", texts->used,
                                                count_of(texts->given, "text")),
                                    Tone::quiet});
  }
  if (outcome.passage) document.emplace_back(passage_paragraph(*outcome.passage));
  if (!outcome.data) return document;
  const DataUse& data = *outcome.data;
  document.emplace_back(Paragraph{examples_sentence(data), Tone::quiet});
  if (data.preprocess_ms)
    document.emplace_back(preprocessing_paragraph(*data.preprocess_ms, outcome.results));
  if (data.skipped_files > 0) {
    document.emplace_back(
        Paragraph{fmt::format("It skipped {} of a type that the model does not read.",
                              count_of(data.skipped_files, "file")),
                  Tone::warning});
  }
  if (data.truncated > 0) {
    document.emplace_back(Paragraph{
        fmt::format("{} of the {} {} too long, and truncated.", data.truncated,
                    count_of(data.examples, "example"), data.truncated == 1 ? "was" : "were"),
        Tone::warning});
  }
  return document;
}

}  // namespace mlrace
