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

// To two digits, as it is only a forecast.
double rounded_up(double count) {
  const double step = std::max(1.0, std::pow(10, std::floor(std::log10(count)) - 1));
  return std::ceil(count / step) * step;
}

std::string percent_or_dash(Figure share) { return share ? points(*share) + "%" : "-"; }

std::string drop_cell(const Quality& quality) {
  if (!quality.drop_low || !quality.drop_high || quality.drop_low == quality.drop_high) return "-";
  return fmt::format("{} ({} to {})", percent_or_dash(quality.drop), points(*quality.drop_low),
                     points(*quality.drop_high));
}

std::string kl_cell(Figure kl) {
  constexpr double kRounding = 5e-5;
  if (!kl) return "-";
  return *kl < kRounding ? "0" : fmt::format("{:.4f}", *kl);
}

void for_each_perplexity_column(const Quality& quality, const ColumnSink& column) {
  constexpr double kRounding = 5e-4;
  column({"perplexity", true, 3}, quality.value ? fmt::format("{:.2f}", *quality.value) : "-");
  const bool is_exact = quality.drop_high.value_or(0) - quality.drop_low.value_or(0) < kRounding;
  column({"rise"}, is_exact ? percent_or_dash(quality.drop) : drop_cell(quality));
  column({"KL", true, 1}, kl_cell(quality.kl));
  column({"same top", true, 2}, percent_or_dash(quality.same_answers));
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
  if (graded->quality.value_or(Quality()).is_of_text()) {
    for_each_perplexity_column(quality, column);
    return;
  }
  Quality named = graded->quality.value_or(Quality());
  // A stored run may have the name that the metric has with labels.
  if (outcome.data && !outcome.data->has_labels) named.metric = without_labels(named.metric);
  column({describe_metric(named), true}, percent_or_dash(quality.value));
  column({"drop"}, drop_cell(quality));
  column({"same answers", true, 1}, percent_or_dash(quality.same_answers));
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
    if (!result.sample) continue;
    const Result& first = *std::ranges::find(outcome.results, result.sample, &Result::sample);
    const bool is_new = &first == &result;
    table.rows.push_back({{result.name},
                          is_new ? Tone::plain : Tone::quiet,
                          is_new ? fmt::format(R"("{}")", *result.sample) : "as " + first.name});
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
