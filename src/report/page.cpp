#include "report/page.hpp"

#include <fmt/format.h>

#include "analysis/history.hpp"
#include "domain/json.hpp"
#include "report/across_runs.hpp"
#include "report/chart_data.hpp"
#include "report/cost_report.hpp"
#include "report/page_answer.hpp"
#include "report/page_sections.hpp"
#include "report/summary.hpp"

namespace mlrace {
namespace {

std::string section(std::string_view id, std::string_view title, const std::string& content) {
  if (content.empty()) return "";
  return fmt::format("<section id=\"{}\">\n<h2>{}</h2>\n{}</section>\n", id, title, content);
}

// The scripts fill it in, and show it if the chosen case has something to draw.
std::string figures(std::string_view id, std::string_view title) {
  return fmt::format(
      "<section id=\"{}\" hidden>\n<h2>{}</h2>\n<div class=\"figures\"></div>\n</section>\n", id,
      title);
}

// Of several runs, the scripts show only the chosen one's part.
template <typename Part>
std::string for_each_run(const std::vector<Run>& runs, Part part) {
  std::string html;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const Document document = part(runs[index]);
    if (document.empty()) continue;
    html += fmt::format("<div data-run=\"{}\">\n{}</div>\n", index, render_html(document));
  }
  return html;
}

std::string body_of(const std::vector<Run>& runs, std::optional<Seconds> latency_limit) {
  const auto summary = [](const Run& run) {
    Document document;
    add_summary(document, run);
    return document;
  };
  const bool is_many = runs.size() > 1;
  return section("cost", "The cheapest machine and stack",
                 render_html(cost_document(runs, latency_limit))) +
         section("answer", "The answer",
                 render_html(across_answer(runs)) + for_each_run(runs, answer_of)) +
         "<form id=\"choice\" hidden></form>\n" + figures("history", "History") +
         figures("machines", "Machines side by side") + figures("times", "Time a step") +
         figures("parts", "Where the time goes") + figures("divergence", "Where outputs part") +
         figures("remedies", "Remedies") + figures("map", "Who wins where") +
         figures("scaling", "Scaling") + figures("load", "Latency against load") +
         figures("trade-offs", "Speed against memory and quality") +
         figures("texts", "What each one writes") + figures("samples", "Warm-up and raw samples") +
         section("payoff", "When compilation pays for itself", for_each_run(runs, break_evens_of)) +
         section("absences", "Not applicable, or failed", for_each_run(runs, failures_of)) +
         section("summary", "The study's questions", for_each_run(runs, summary)) +
         section("across", "All runs", is_many ? render_html(across_table(runs)) : "") +
         section("results", "All results", for_each_run(runs, results_of)) +
         section("setup", "Machine, versions and command", for_each_run(runs, setup_of));
}

// Nothing in it can end the script element, or open a comment there.
std::string as_script_text(const Json& json) {
  std::string text;
  for (const char letter : dump_json(json))
    text += letter == '<' ? "\\u003c" : std::string(1, letter);
  return text;
}

}  // namespace

std::string render_page(std::vector<Run> runs, const Path& data,
                        std::optional<Seconds> latency_limit) {
  sort_by_time(runs);
  std::string scripts;
  for (const char* name : {"elements.js", "tables.js", "charts.js", "figures.js", "main.js"}) {
    scripts += read_text_file(data / "page" / name);
  }
  const std::string title = runs.size() > 1 ? count_of(runs.size(), "run") : "run " + runs.at(0).id;
  return fmt::format(
      fmt::runtime(read_text_file(data / "page/page.html")), fmt::arg("title", escape_html(title)),
      fmt::arg("style", read_text_file(data / "page/page.css")),
      fmt::arg("body", body_of(runs, latency_limit)),
      fmt::arg("data", as_script_text(chart_data(runs))),
      fmt::arg("library", read_text_file(data / "chart.min.js")), fmt::arg("scripts", scripts));
}

}  // namespace mlrace
