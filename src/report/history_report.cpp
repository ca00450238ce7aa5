#include "report/history_report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "domain/describe.hpp"
#include "domain/json.hpp"
#include "report/sentence.hpp"
#include "stats/change_points.hpp"

namespace mlrace {
namespace {

std::string run_with_tags(const Run& run) {
  const std::string tags = describe_tags(run.plan.tags);
  return tags.empty() ? run.id : fmt::format("{} ({})", run.id, tags);
}

std::string change_sentence(const Series& series, const Series::Change& change) {
  const std::string when =
      change.is_drift ? fmt::format("by degrees, from run {} to {}", run_with_tags(*change.first),
                                    run_with_tags(*change.last))
                      : fmt::format("at run {}", run_with_tags(*change.first));
  return fmt::format("{} became {} {}. It takes {} as long on {}.", series.contender,
                     change.ratio.value > 1 ? "slower" : "faster", when, format_ratio(change.ratio),
                     describe(series.spec));
}

// On a scale of at least 20%, so that noise looks flat.
std::string sparkline(const Series& series) {
  constexpr std::array kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::size_t kMostBars = 24;
  constexpr double kLeastSpan = 1.2;
  const auto latest = std::span(series.points).last(std::min(kMostBars, series.points.size()));
  const auto [least, most] = std::ranges::minmax(latest, {}, &Series::Point::corrected_ms);
  const double span = std::log(std::max(kLeastSpan, most.corrected_ms / least.corrected_ms));
  std::string line;
  for (const Series::Point& point : latest) {
    const double height = std::log(point.corrected_ms / least.corrected_ms) / span;
    line += kBars.at(static_cast<std::size_t>(std::lround(height * (kBars.size() - 1))));
  }
  return line;
}

Table::Row series_row(const Series& series) {
  Strings ratios;
  for (const Series::Change& change : series.changes)
    ratios.push_back(format_ratio({change.ratio.value}));
  const char* none = series.points.size() < stats::kShortestSeries ? "too few runs" : "none shown";
  return {{series.contender, std::to_string(series.points.size()),
           format_number(series.points.front().ms), format_number(series.points.back().ms),
           sparkline(series)},
          ratios.empty() ? Tone::plain : Tone::warning,
          ratios.empty() ? none : join(ratios, ", then ")};
}

}  // namespace

Document changes_document(std::span<const Series> all) {
  const bool is_one_machine = std::ranges::all_of(
      all, [&](const Series& series) { return series.machine == all.front().machine; });
  Document document;
  for (const Series& series : all) {
    for (const Series::Change& change : series.changes) {
      document.emplace_back(Paragraph{
          (is_one_machine ? "" : "On " + series.machine + ", ") + change_sentence(series, change),
          change.ratio.value > 1 ? Tone::bad : Tone::good});
    }
  }
  return document;
}

Document history_document(std::span<const Series> all) {
  if (all.empty()) return {Paragraph{"No stored race has that model and those tags."}};
  Document document = changes_document(all);
  if (document.empty())
    document.emplace_back(Paragraph{"No lasting change is shown.", Tone::strong});
  std::map<std::string, Table> tables;
  for (const Series& series : all) {
    Table& table = tables[fmt::format("{}{}, on {}", describe(series.spec),
                                      own_settings(series.spec, {}), series.machine)];
    table.columns = {{"contender"},       {"runs", true},          {"first ms", true},
                     {"latest ms", true}, {"corrected", false, 1}, {"lasting changes"}};
    table.rows.push_back(series_row(series));
  }
  for (auto& [title, table] : tables) {
    document.emplace_back(Heading{title});
    document.emplace_back(std::move(table));
  }
  return document;
}

Json history_json(std::span<const Series> all) {
  Json json{{"schema", kJsonSchema}, {"series", Json::array()}, {"changes", Json::array()}};
  for (const Series& series : all) {
    const Json subject{
        {"machine", series.machine}, {"case", series.spec}, {"contender", series.contender}};
    Json& runs = json["series"].emplace_back(subject)["runs"];
    for (const auto& [run, result, ms, corrected_ms] : series.points) {
      runs.push_back({{"run", run->id},
                      {"started", run->started.empty() ? Json() : Json(run->started)},
                      {"tags", run->plan.tags},
                      {"ms", ms},
                      {"yardstick_ms", result->yardstick_ms},
                      {"corrected_ms", corrected_ms}});
    }
    for (const Series::Change& change : series.changes) {
      json["changes"].emplace_back(subject).update(
          Json{{"kind", change.is_drift ? "drift" : "step"},
               {"run", change.first->id},
               {"tags", change.first->plan.tags},
               {"last_run", change.last->id},
               {"ratio", change.ratio},
               {"sentence", change_sentence(series, change)}});
    }
  }
  return json;
}

}  // namespace mlrace
