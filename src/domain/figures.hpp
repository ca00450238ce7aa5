#pragma once

#include <string>
#include <string_view>

#include "domain/case.hpp"
#include "domain/result.hpp"

namespace mlrace {

/// How a value is written for people.
using FigureFormat = std::string (*)(double);

std::string format_whole(double value);
std::string format_tenths(double value);
/// 1234 as "1.23".
std::string format_ms_as_seconds(double ms);
std::string format_billions(double value);
/// 0.5 as "50%".
std::string format_percent(double share);
/// 0.5 as "50.0%".
std::string format_points(double share);
std::string format_hundredths(double value);
std::string format_nats(double nats);

/// The value at the end of a path of members, if every step of it is there.
template <auto Member, auto... Further>
Figure member_at(const auto& record) {
  if constexpr (requires { record.has_value(); }) {
    return record ? member_at<Member, Further...>(*record) : Figure();
  } else if constexpr (sizeof...(Further) == 0) {
    return record.*Member;
  } else {
    return member_at<Further...>(record.*Member);
  }
}

template <auto... Members>
Figure figure_at(const Result& result) {
  return member_at<Members...>(result);
}

/// One figure of a result. The CSV, the terminal's table and the page all render this.
struct FigureSpec {
  /// How the figure stands in a terminal, where columns must be narrow.
  struct Compact {
    std::string_view title;  ///< Empty for the usual one.
    FigureFormat format = format_number;
    int drop_priority = 0;  ///< Where not all columns fit, the highest is left out first.
  };

  const char* key;  ///< Its column in the CSV.
  Figure (*getter)(
      const Result&);  ///< Null for one that is among `Result::figures`, under its key.
  std::string_view label;
  std::string_view unit;
  Compact compact;

  [[nodiscard]] Figure of(const Result& result) const;
  /// "load ms".
  [[nodiscard]] std::string title() const;
  [[nodiscard]] std::string compact_title() const;

  /// The value as it stands under `title`; "-" if it was not measured.
  [[nodiscard]] std::string text(const Result& result) const;
  [[nodiscard]] std::string compact_text(const Result& result) const;
};

namespace figure {

inline constexpr FigureSpec kMedian{
    "latency_median_ms", figure_at<&Result::latency_ms, &Latency::median>, "median", "ms"};
inline constexpr FigureSpec kLow{"latency_low_ms", figure_at<&Result::latency_ms, &Latency::low>,
                                 "low", "ms"};
inline constexpr FigureSpec kHigh{"latency_high_ms", figure_at<&Result::latency_ms, &Latency::high>,
                                  "high", "ms"};
inline constexpr FigureSpec kMean{"latency_mean_ms", figure_at<&Result::latency_ms, &Latency::mean>,
                                  "mean", "ms"};
inline constexpr FigureSpec kStdev{"latency_stdev_ms",
                                   figure_at<&Result::latency_ms, &Latency::stdev>,
                                   "st. dev.",
                                   "ms",
                                   {"st. dev.", format_number, 3}};
inline constexpr FigureSpec kP95{"latency_p95_ms", figure_at<&Result::latency_ms, &Latency::p95>,
                                 "p95", "ms"};
inline constexpr FigureSpec kP99{"latency_p99_ms", figure_at<&Result::latency_ms, &Latency::p99>,
                                 "p99", "ms"};

inline constexpr FigureSpec kFirstToken{
    "first_token_ms", figure_at<&Result::generated, &Generated::first_token_ms>, "1st token", "ms"};
inline constexpr FigureSpec kDecodeRate{
    "decode_tokens_per_s", figure_at<&Result::generated, &Generated::decode_tokens_per_s>, "decode",
    "tok/s"};
inline constexpr FigureSpec kLoad{"load_ms",
                                  figure_at<&Result::cold, &ColdCosts::load_ms>,
                                  "load",
                                  "ms",
                                  {"load s", format_ms_as_seconds, 2}};
inline constexpr FigureSpec kFirstCall{"first_call_ms",
                                       figure_at<&Result::cold, &ColdCosts::first_call_ms>,
                                       "first call",
                                       "ms",
                                       {"first s", format_ms_as_seconds, 1}};
inline constexpr FigureSpec kPeakHost{
    "peak_rss_mib", figure_at<&Result::peak_rss_mib>, "peak", "MiB", {"", format_whole}};
inline constexpr FigureSpec kPeakDevice{"peak_device_mib",
                                        figure_at<&Result::card, &CardUse::peak_device_mib>,
                                        "GPU",
                                        "MiB",
                                        {"", format_whole}};
inline constexpr FigureSpec kEnergy{"energy_j",
                                    figure_at<&Result::card, &CardUse::energy_j>,
                                    "energy",
                                    "J",
                                    {"J/step", format_number, 5}};
inline constexpr FigureSpec kCoresUsed{"cores_used", figure_at<&Result::cores_used>, "cores used",
                                       ""};
inline constexpr FigureSpec kFlopRate{"flop_per_s",
                                      figure_at<&Result::roofline, &RooflineUse::flop_per_s>,
                                      "rate",
                                      "FLOP/s",
                                      {"GFLOP/s", format_billions, 5}};
inline constexpr FigureSpec kRooflineShare{
    "roofline_share",
    figure_at<&Result::roofline, &RooflineUse::roofline_share>,
    "of roofline",
    "",
    {"", format_percent, 1}};
inline constexpr FigureSpec kYardstick{"yardstick_ms", figure_at<&Result::yardstick_ms>,
                                       "yardstick", "ms"};

inline constexpr FigureSpec kCost{"cost_per_million", figure_at<&Result::cost_per_million>,
                                  "cost of 1M", ""};

inline constexpr FigureSpec kBitsPerWeight{
    "bits_per_weight",
    figure_at<&Result::weights, &WeightSize::bits_per_weight>,
    "bits a weight",
    "",
    {"bits", format_tenths}};
inline constexpr FigureSpec kFileSize{"file_mib",
                                      figure_at<&Result::weights, &WeightSize::file_mib>,
                                      "file",
                                      "MiB",
                                      {"", format_number, 2}};
inline constexpr FigureSpec kCacheSize{"cache_mib",
                                       figure_at<&Result::generated, &Generated::cache_mib>,
                                       "cache",
                                       "MiB",
                                       {"", format_number, 2}};
/// Its unit is the task's, so the JSON gives that beside it.
inline constexpr FigureSpec kThroughput{"throughput",
                                        figure_at<&Result::throughput, &Throughput::value>,
                                        "",
                                        "samples/s",
                                        {"", format_number, 4}};

/// The JSON has it among the effective settings.
inline constexpr FigureSpec kQuantizedShare{
    setting::kQuantizedShare.name,
    +[](const Result& result) { return setting_of(result.effective, setting::kQuantizedShare); },
    "quantized",
    "",
    {"", format_percent}};

template <auto... Members>
constexpr auto kServed = figure_at<&Result::serving, Members...>;
inline constexpr FigureSpec kSent{"sent", kServed<&Serving::sent>};
inline constexpr FigureSpec kCompleted{"completed", kServed<&Serving::completed>};
inline constexpr FigureSpec kFailed{
    "failed", kServed<&Serving::failed>, "failed", "", {"", format_whole}};
inline constexpr FigureSpec kOutputTokens{"output_tokens", kServed<&Serving::output_tokens>};
inline constexpr FigureSpec kTokenRate{
    "tokens_per_s", kServed<&Serving::tokens_per_s>, "", "tok/s", {"", format_number, 2}};
inline constexpr FigureSpec kGoodput{"goodput", kServed<&Serving::goodput>, "goodput"};
inline constexpr FigureSpec kMaxRate{"max_rate", kServed<&Serving::max_rate>, "most", "requests/s"};
inline constexpr FigureSpec kMaxRateLow{"max_rate_low", kServed<&Serving::max_rate_low>};
inline constexpr FigureSpec kMaxRateHigh{"max_rate_high", kServed<&Serving::max_rate_high>};
inline constexpr FigureSpec kTtft{"ttft_median_ms",
                                  kServed<&Serving::ttft_ms, &Percentiles::median>, "ttft", "ms"};
inline constexpr FigureSpec kTtftP95{"ttft_p95_ms",
                                     kServed<&Serving::ttft_ms, &Percentiles::p95>,
                                     "ttft p95",
                                     "",
                                     {"", format_number, 3}};
inline constexpr FigureSpec kTtftP99{"ttft_p99_ms", kServed<&Serving::ttft_ms, &Percentiles::p99>};
inline constexpr FigureSpec kTpot{"tpot_median_ms",
                                  kServed<&Serving::tpot_ms, &Percentiles::median>, "tpot", "ms"};
inline constexpr FigureSpec kTpotP95{"tpot_p95_ms", kServed<&Serving::tpot_ms, &Percentiles::p95>};
inline constexpr FigureSpec kTpotP99{"tpot_p99_ms", kServed<&Serving::tpot_ms, &Percentiles::p99>};

template <auto Member>
constexpr auto kGraded = figure_at<&Result::quality, Member>;
inline constexpr FigureSpec kQuality{
    "quality", kGraded<&Quality::value>, "", "", {"", format_points}};
inline constexpr FigureSpec kPerplexity{
    "quality", kQuality.getter, "perplexity", "", {"", format_hundredths, 3}};
inline constexpr FigureSpec kReferenceQuality{"quality_reference", kGraded<&Quality::reference>};
inline constexpr FigureSpec kDrop{
    "quality_drop", kGraded<&Quality::drop>, "drop", "", {"", format_points}};
inline constexpr FigureSpec kDropLow{"quality_drop_low", kGraded<&Quality::drop_low>};
inline constexpr FigureSpec kDropHigh{"quality_drop_high", kGraded<&Quality::drop_high>};
inline constexpr FigureSpec kSameAnswers{
    "same_answers", kGraded<&Quality::same_answers>, "same answers", "", {"", format_points, 1}};
inline constexpr FigureSpec kSameTop{
    "same_answers", kSameAnswers.getter, "same top", "", {"", format_points, 2}};
inline constexpr FigureSpec kOwnMetric{"quality", kQuality.getter, "metric"};
inline constexpr FigureSpec kRecall{
    "recall_at_10", kGraded<&Quality::recall_at_10>, "recall@10", "", {"", format_points, 2}};
inline constexpr FigureSpec kReciprocalRank{
    "mrr", kGraded<&Quality::mrr>, "MRR", "", {"", format_points, 3}};
inline constexpr FigureSpec kDivergence{
    "kl", kGraded<&Quality::kl>, "KL", "", {"", format_nats, 1}};

}  // namespace figure

/// Peak memory where the case's model lies: on its GPU, or on the host.
const FigureSpec& peak_memory_figure(const Case& spec);

/// A figure to three digits, or "-" if it was not measured.
std::string format_figure(Figure figure);

}  // namespace mlrace
