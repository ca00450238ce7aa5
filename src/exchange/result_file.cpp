#include "exchange/result_file.hpp"

#include <set>

#include "domain/run_json.hpp"
#include "exchange/optimum_report.hpp"
#include "exchange/transformers_csv.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr Bytes kLargestFile = 128 * kMiB;

Json parse_object(const std::string& text) {
  Json json = parse_json(text);
  if (const auto fault = json.is_discarded() ? find_json_fault(text) : std::nullopt) {
    throw Error("{}{}", fault->passes_limit ? "" : "its JSON is damaged: ", fault->cause);
  }
  if (!json.is_object()) throw Error("it is JSON, but not one run's results");
  return json;
}

Run read_own(Json json, const ImportHints& hints) {
  if (hints != ImportHints{}) throw Error("mlrace's own JSON tells everything; drop the options");
  const bool complete = json["complete"] != false;
  Run run = run_from_json(std::move(json));
  if (!run.imported) run.imported = Import{.format = "mlrace", .complete = complete};
  return run;
}

Run read_json(const std::string& text, const Path& file, const ImportHints& hints) {
  Json json = parse_object(text);
  if (json.contains("schema") && json.contains("cases")) return read_own(std::move(json), hints);
  // On the command line, optimum-benchmark writes the two apart as well as together.
  const Path config = file.parent_path() / "benchmark_config.json";
  std::error_code ignored;
  if (file.filename() == "benchmark_report.json" && std::filesystem::exists(config, ignored)) {
    json = {{"config", parse_object(read_text_file(config))}, {"report", std::move(json)}};
  }
  return read_optimum_report(json, hints);
}

// Whatever the file lists only with its results.
void complete_plan(Run& run) {
  Plan& plan = run.plan;
  if (!plan.contenders.empty()) return;
  std::set<std::string> models;
  std::set<std::string> contenders;
  for (const auto& [position, outcome] : run.cases) {
    const auto& model = outcome.spec.model;
    if (model && models.insert(*model).second) plan.models.push_back({*model, {}, *model});
    for (const Result& result : outcome.results) {
      if (contenders.insert(result.name).second)
        plan.contenders.push_back({result.name, result.stack});
    }
  }
}

}  // namespace

Run read_result_file(const Path& file, const ImportHints& hints, Progress& progress) {
  const std::string text = read_text_file(file, kLargestFile);
  try {
    const std::string_view content = trim(text);
    if (content.empty()) throw Error("it is empty");
    const bool is_json =
        content.starts_with('{') || content.starts_with("[{") || content.starts_with("[\n");
    Run run = is_json ? read_json(text, file, hints) : read_transformers_csv(text, hints, progress);
    if (run.cases.empty()) throw Error("it holds no results");
    if (run.imported && run.imported->file.empty()) run.imported->file = file.filename();
    if (run.id.empty()) run.id = file.stem();
    complete_plan(run);
    return run;
  } catch (const Error& error) {
    throw InputError("cannot import {}: {}", file.string(), error.what());
  }
}

}  // namespace mlrace
