#include "domain/figures.hpp"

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

std::string format_figure(Figure figure) { return figure ? format_number(*figure) : "-"; }

Figure FigureSpec::of(const Result& result) const {
  if (const auto* member = std::get_if<Figure Result::*>(&place)) return result.**member;
  if (const auto* member = std::get_if<Figure Latency::*>(&place))
    return result.latency_ms.**member;
  return std::get<Getter>(place)(result);
}

std::string FigureSpec::title() const {
  return std::string(trim(fmt::format("{} {}", label, unit)));
}

std::string FigureSpec::compact_title() const {
  return compact.title.empty() ? title() : std::string(compact.title);
}

std::string FigureSpec::csv_name() const {
  const bool is_latency = std::holds_alternative<Figure Latency::*>(place);
  return is_latency ? fmt::format("latency_{}_{}", key, unit) : key;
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
