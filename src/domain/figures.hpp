#pragma once

#include <array>
#include <string>
#include <string_view>
#include <variant>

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

/// One figure of a result. The JSON, the CSV, the terminal's table and the page all render this.
struct FigureSpec {
  /// For a figure that is worked out from other parts of a result.
  using Getter = Figure (*)(const Result&);

  /// How the figure stands in a terminal, where columns must be narrow.
  struct Compact {
    std::string_view title;  ///< Empty for the usual one.
    FigureFormat format = format_number;
    int drop_priority = 0;  ///< Where not all columns fit, the highest is left out first.
  };

  const char* key;  ///< In the JSON.
  std::variant<Figure Result::*, Figure Latency::*, Getter> place;
  std::string_view label;
  std::string_view unit;
  Compact compact;

  [[nodiscard]] Figure of(const Result& result) const;
  /// "load ms".
  [[nodiscard]] std::string title() const;
  [[nodiscard]] std::string compact_title() const;
  [[nodiscard]] std::string csv_name() const;
  /// The value as it stands under `title`; "-" if it was not measured.
  [[nodiscard]] std::string text(const Result& result) const;
  [[nodiscard]] std::string compact_text(const Result& result) const;
};

namespace figure {

inline constexpr FigureSpec kMedian{"median", &Latency::median, "median", "ms"};
inline constexpr FigureSpec kLow{"low", &Latency::low, "low", "ms"};
inline constexpr FigureSpec kHigh{"high", &Latency::high, "high", "ms"};
inline constexpr FigureSpec kMean{"mean", &Latency::mean, "mean", "ms"};
inline constexpr FigureSpec kStdev{
    "stdev", &Latency::stdev, "st. dev.", "ms", {"st. dev.", format_number, 3}};
inline constexpr FigureSpec kP95{"p95", &Latency::p95, "p95", "ms"};
inline constexpr FigureSpec kP99{"p99", &Latency::p99, "p99", "ms"};

inline constexpr FigureSpec kFirstToken{"first_token_ms", &Result::first_token_ms, "1st token",
                                        "ms"};
inline constexpr FigureSpec kDecodeRate{"decode_tokens_per_s", &Result::decode_tokens_per_s,
                                        "decode", "tok/s"};
inline constexpr FigureSpec kLoad{
    "load_ms", &Result::load_ms, "load", "ms", {"load s", format_ms_as_seconds, 2}};
inline constexpr FigureSpec kFirstCall{"first_call_ms",
                                       &Result::first_call_ms,
                                       "first call",
                                       "ms",
                                       {"first s", format_ms_as_seconds, 1}};
inline constexpr FigureSpec kPeakHost{
    "peak_rss_mib", &Result::peak_rss_mib, "peak", "MiB", {"", format_whole}};
inline constexpr FigureSpec kPeakDevice{
    "peak_device_mib", &Result::peak_device_mib, "GPU", "MiB", {"", format_whole}};
inline constexpr FigureSpec kEnergy{
    "energy_j", &Result::energy_j, "energy", "J", {"J/step", format_number, 5}};
inline constexpr FigureSpec kCoresUsed{"cores_used", &Result::cores_used, "cores used", ""};
inline constexpr FigureSpec kFlopRate{
    "flop_per_s", &Result::flop_per_s, "rate", "FLOP/s", {"GFLOP/s", format_billions, 5}};
inline constexpr FigureSpec kRooflineShare{
    "roofline_share", &Result::roofline_share, "of roofline", "", {"", format_percent, 1}};
inline constexpr FigureSpec kYardstick{"yardstick_ms", &Result::yardstick_ms, "yardstick", "ms"};

inline constexpr FigureSpec kBitsPerWeight{
    "bits_per_weight", &Result::bits_per_weight, "bits a weight", "", {"bits", format_tenths}};
inline constexpr FigureSpec kFileSize{
    "file_mib", &Result::file_mib, "file", "MiB", {"", format_number, 2}};
inline constexpr FigureSpec kCacheSize{
    "cache_mib", &Result::cache_mib, "cache", "MiB", {"", format_number, 2}};
/// Its unit is the task's, so the JSON gives that beside it.
inline constexpr FigureSpec kThroughput{
    "throughput",
    +[](const Result& result) { return result.throughput.value; },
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

/// The members of a Latency, in the order of the JSON.
inline constexpr std::array kOfLatency{kMedian, kLow, kHigh, kMean, kStdev, kP95, kP99};
/// The plain figures of a Result, likewise.
inline constexpr std::array kOfResult{
    kFirstToken, kDecodeRate, kLoad,          kFirstCall, kPeakHost,      kPeakDevice, kEnergy,
    kCoresUsed,  kFlopRate,   kRooflineShare, kYardstick, kBitsPerWeight, kFileSize,   kCacheSize};

}  // namespace figure

/// Peak memory where the case's model lies: on its GPU, or on the host.
const FigureSpec& peak_memory_figure(const Case& spec);

/// A figure to three digits, or "-" if it was not measured.
std::string format_figure(Figure figure);

}  // namespace mlrace
