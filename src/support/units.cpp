#include "support/units.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <utility>

#include <fmt/core.h>

#include "support/text.hpp"

namespace mlrace {
namespace {

using Unit = std::pair<std::string_view, double>;

std::optional<double> parse_quantity(std::string_view text, std::initializer_list<Unit> units) {
  constexpr double kLargest = 1e18;  // Still fits a 64-bit integer.
  text = trim(text);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || !std::isfinite(number) || number < 0) return std::nullopt;
  const std::string suffix = lowercase(trim({rest, text.end()}));
  for (const auto& [name, factor] : units) {
    if (name == suffix && number * factor <= kLargest) return number * factor;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view text) {
  text = trim(text);
  std::int64_t number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || rest != text.end()) return std::nullopt;
  return number;
}

std::optional<double> parse_amount(std::string_view text) {
  return parse_quantity(text, {{"", 1}});
}

std::optional<Seconds> parse_duration(std::string_view text) {
  const auto seconds =
      parse_quantity(text, {{"ms", 1e-3}, {"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
  if (!seconds) return std::nullopt;
  return Seconds(*seconds);
}

std::optional<Bytes> parse_bytes(std::string_view text) {
  std::string plain = lowercase(trim(text));
  if (plain.ends_with("ib")) plain.resize(plain.size() - 2);
  if (plain.ends_with('b')) plain.pop_back();
  const auto bytes =
      parse_quantity(plain, {{"k", kKiB}, {"m", kMiB}, {"g", kGiB}, {"t", 1024 * kGiB}});
  if (!bytes) return std::nullopt;
  return static_cast<Bytes>(*bytes);
}

std::optional<double> parse_percentage(std::string_view text) {
  return parse_quantity(text, {{"%", 0.01}});
}

std::optional<double> parse_fraction(std::string_view text) {
  const auto bare = parse_amount(text);
  return bare && *bare < 1 ? bare : parse_percentage(text);
}

std::string format_number(double value) {
  if (value == 0) return "0";
  const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(value) * 1.0005)));
  return fmt::format("{:.{}f}", value, std::clamp(2 - magnitude, 0, 9));
}

std::string format_duration(Seconds time) {
  const double seconds = time.count();
  if (seconds < 1) return fmt::format("{:.0f} ms", std::ceil(seconds * 1e3 - 1e-6));
  if (seconds < 10) return fmt::format("{:.2g} s", seconds);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  return fmt::format("{:.0f} min", seconds / 60);
}

std::string format_bytes(Bytes bytes) {
  if (bytes < kMiB) return fmt::format("{} KiB", (bytes + kKiB - 1) / kKiB);
  if (bytes < kGiB) return fmt::format("{:.0f} MiB", to_mib(bytes));
  return fmt::format("{:.1f} GiB", to_mib(bytes) / 1024);
}

}  // namespace mlrace
