#include "report/render.hpp"

#include "core/json.hpp"
#include "report/csv.hpp"
#include "report/run_document.hpp"
#include "report/sentence.hpp"
#include "report/summary.hpp"

namespace mlrace {
namespace {

constexpr int kJsonSchema = 1;

std::string render_json(const Run& run) {
  // The cases follow with their results, and the user's texts are not for passing around.
  Json plan = run.plan;
  plan.erase("cases");
  plan.erase("texts");
  Json json{{"schema", kJsonSchema},  {"run", run.id},
            {"started", run.started}, {"mlrace_version", run.mlrace_version},
            {"command", run.command}, {"complete", run.finished_cases() == run.plan.cases.size()},
            {"machine", run.machine}, {"plan", std::move(plan)},
            {"cases", Json::array()}};
  for (const auto& [position, outcome] : run.cases) {
    Json& entry = json["cases"].emplace_back(outcome);
    entry["verdict"]["sentence"] = verdict_sentence(outcome, run.plan.rules);
  }
  json["summary"] = summary_json(run);
  return dump_json(json, 2) + '\n';
}

}  // namespace

std::string render(const Run& run, Format format, const Terminal& terminal) {
  switch (format) {
    case Format::table:
      break;
    case Format::json:
      return render_json(run);
    case Format::csv:
      return render_csv(run);
    case Format::markdown:
      return render_markdown(run_document(run));
  }
  return render_text(run_document(run), terminal);
}

}  // namespace mlrace
