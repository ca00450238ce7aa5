#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mlrace {

/// Floating point, so that sums and squares of long samples cannot overflow.
using Seconds = std::chrono::duration<double>;
using Milliseconds = std::chrono::duration<double, std::milli>;

using Bytes = std::uint64_t;
constexpr Bytes kKiB = 1024;
constexpr Bytes kMiB = 1024 * kKiB;
constexpr Bytes kGiB = 1024 * kMiB;

inline double to_ms(Seconds time) { return Milliseconds(time).count(); }
inline double to_mib(Bytes bytes) { return static_cast<double>(bytes) / kMiB; }

// The parsers ignore the locale, and return nothing unless the whole text is understood.

std::optional<std::int64_t> parse_integer(std::string_view text);
/// A plain number that is not negative.
std::optional<double> parse_amount(std::string_view text);
/// "500ms", "30s", "2m" or "1h"; a bare number is seconds.
std::optional<Seconds> parse_duration(std::string_view text);
/// "512M", "8G", "8GB" or "8GiB", all in powers of 1024. The unit is required.
std::optional<Bytes> parse_bytes(std::string_view text);
/// "3%" as 0.03. The sign is required, since a bare "0.5" could mean either.
std::optional<double> parse_percentage(std::string_view text);
/// "0.05" or "5%". A bare "5" is refused.
std::optional<double> parse_fraction(std::string_view text);

/// At least three significant digits, and never an exponent.
std::string format_number(double value);
/// "12 ms", "3.5 s" or "4 min".
std::string format_duration(Seconds time);
/// "12 KiB", "340 MiB" or "1.5 GiB".
std::string format_bytes(Bytes bytes);

}  // namespace mlrace
