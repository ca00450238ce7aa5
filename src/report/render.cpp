#include "report/render.hpp"

#include <fmt/format.h>

#include "domain/run_json.hpp"
#include "report/capacity.hpp"
#include "report/comparison_report.hpp"
#include "report/csv.hpp"
#include "report/run_document.hpp"
#include "report/sentence.hpp"
#include "report/summary.hpp"

namespace mlrace {
namespace {

// Indented like the rest, each sample would take ten lines.
std::string dump_with_samples(Json json) {
  Strings rows;
  for (const Json& row : json["samples"]) rows.push_back(dump_json(row));
  json.erase("samples");
  std::string text = dump_json(json, 2);
  if (rows.empty()) return text;
  text.resize(text.rfind('\n'));
  return fmt::format("{},\n  \"samples\": [\n    {}\n  ]\n}}", text, join(rows, ",\n    "));
}

std::string render_json(const Run& run, const std::optional<Comparison>& comparison) {
  Json json = run_to_json(run);
  auto entry = json["cases"].begin();
  for (const auto& [position, outcome] : run.cases) {
    (*entry++)["verdict"]["sentence"] = verdict_with_advice(outcome, run.plan.rules);
  }
  json["summary"] = summary_json(run);
  json["capacity"] = capacity_json(run);
  json["comparison"] = comparison ? comparison_json(*comparison) : Json();
  return dump_with_samples(std::move(json)) + '\n';
}

// A pull request is read from the top, and a terminal from the bottom.
std::string render_markdown(const Run& run, const std::optional<Comparison>& comparison) {
  std::string race = render_markdown(run_document(run));
  if (!comparison) return race;
  return fmt::format("{}\n<details><summary>The whole race</summary>\n\n{}\n</details>\n",
                     render(*comparison, Format::markdown), race);
}

}  // namespace

std::string render(const Run& run, Format format, const Terminal& terminal) {
  const auto comparison = compare_with_baseline(run);
  switch (format) {
    case Format::table:
      break;
    case Format::json:
      return render_json(run, comparison);
    case Format::csv:
      return render_csv(run);
    case Format::markdown:
      return render_markdown(run, comparison);
  }
  return render_text(run_document(run), terminal) +
         (comparison ? '\n' + render(*comparison, format, terminal) : "");
}

}  // namespace mlrace
