#include "domain/figures.hpp"

#include <cmath>
#include <ratio>

#include <fmt/format.h>

#include "domain/case.hpp"
#include "domain/result.hpp"

namespace mlrace {

std::string format_whole(double value) { return fmt::format("{:.0f}", value); }

std::string format_tenths(double value) { return fmt::format("{:.1f}", value); }

std::string format_ms_as_seconds(double ms) {
  return fmt::format("{:.2f}", Seconds(Milliseconds(ms)).count());
}

std::string format_billions(double value) { return format_number(value / std::giga::num); }

std::string format_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

// Without the sign that a tiny negative value would keep.
std::string format_points(double share) {
  const double rounded = std::round(1000 * share) / 10;
  return fmt::format("{:.1f}%", rounded == 0 ? 0.0 : rounded);
}

std::string format_hundredths(double value) { return fmt::format("{:.2f}", value); }

std::string format_nats(double nats) {
  constexpr double kRounding = 5e-5;
  return nats < kRounding ? "0" : fmt::format("{:.4f}", nats);
}

std::string format_figure(Figure figure) { return figure ? format_number(*figure) : "-"; }

Figure FigureSpec::of(const Result& result) const {
  if (getter != nullptr) return getter(result);
  const auto found = result.figures.find(key);
  return found == result.figures.end() ? Figure() : found->second;
}

std::string FigureSpec::title() const {
  return std::string(trim(fmt::format("{} {}", label, unit)));
}

std::string FigureSpec::compact_title() const {
  return compact.title.empty() ? title() : std::string(compact.title);
}

std::string FigureSpec::text(const Result& result) const { return format_figure(of(result)); }

std::string FigureSpec::compact_text(const Result& result) const {
  const Figure value = of(result);
  return value ? compact.format(*value) : "-";
}

const FigureSpec& peak_memory_figure(const Case& spec) {
  return spec.on_gpu() ? figure::kPeakDevice : figure::kPeakHost;
}

}  // namespace mlrace
