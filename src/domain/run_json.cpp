#include "domain/run_json.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

// A foreign file does not tell these. In a Run they are then 0, and in JSON null.
template <typename Visit>
void visit_counts(Json& run, Visit visit) {
  const auto visit_keys = [&](Json& record, std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (record.contains(key)) visit(record[key]);
    }
  };
  visit_keys(run["machine"], {"cores", "logical_cpus", "memory_mib"});
  if (run["machine"].contains("gpus")) {
    for (Json& gpu : run["machine"]["gpus"]) visit_keys(gpu, {"memory_mib", "cuda"});
  }
  for (Json& outcome : run["cases"]) {
    visit_keys(outcome, {"threads", "rounds"});
    if (!outcome.contains("results")) continue;
    for (Json& result : outcome["results"]) visit_keys(result, {"steps", "launches"});
  }
}

// One row a call: [case, contender, launch, round, phase, wall_ns, cpu_ns, first_token_ns].
Json samples_to_json(const Run& run) {
  Json rows = Json::array();
  std::size_t cases = 0;
  for (const auto& [position, outcome] : run.cases) {
    const std::size_t index = cases++;
    if (!run.samples.contains(position)) continue;
    for (const auto& [name, samples] : run.samples.at(position)) {
      for (const auto& [launch, round, phase, call] : samples) {
        rows.push_back({index, name, launch, round, name_of(phase), call.wall.count(),
                        call.cpu.count(),
                        call.first_token ? Json(call.first_token->count()) : Json()});
      }
    }
  }
  return rows;
}

void add_sample(Run& run, const Json& row) {
  const auto time = [&](std::size_t column) {
    return std::chrono::nanoseconds(row.at(column).get<std::int64_t>());
  };
  const auto position = row.at(0).get<std::size_t>();
  const auto phase = enum_named<Phase>(row.at(4).get<std::string>());
  if (!phase || !run.cases.contains(position) || time(5).count() < 0) {
    throw Error("samples: {} is not a call of this run", shorten(dump_json(row), 80));
  }
  Sample sample{
      row.at(2).get<int>(), row.at(3).get<std::optional<int>>(), *phase, {time(5), time(6)}};
  if (!row.at(7).is_null()) sample.call.first_token = time(7);
  run.samples[position][row.at(1).get<std::string>()].push_back(sample);
}

void add_case(Run& run, const Json& json) {
  const std::size_t position = run.cases.size();
  try {
    const CaseResult& outcome = run.cases[position] = json.get<CaseResult>();
    if (outcome.results.empty()) throw Error("it has no results");
    for (const Result& result : outcome.results) {
      const Latency& latency = result.latency_ms;
      for (const Figure& figure : {latency.median, latency.low, latency.high, latency.mean,
                                   result.ratio.value, result.peak_rss_mib}) {
        if (figure.value_or(0) < 0) throw Error("'{}' has a negative figure", result.name);
      }
    }
    run.plan.cases.push_back(outcome.spec);
  } catch (const Error& error) {
    throw Error("case {}: {}", position + 1, error.what());
  }
}

std::string text_at(const Json& json, const char* key) {
  return json.value(key, std::optional<std::string>()).value_or("");
}

}  // namespace

Json run_to_json(const Run& run) {
  const auto if_known = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  // The cases follow with their results and batches, and the user's data is not for passing around.
  Json plan = run.plan;
  for (const char* key :
       {"cases", "default_batch", "texts", "text_file", "examples", "data", "tags"})
    plan.erase(key);
  Json json{{"schema", kJsonSchema},
            {"run", run.id},
            {"started", if_known(run.started)},
            {"mlrace_version", if_known(run.mlrace_version)},
            {"command", if_known(run.command)},
            {"tags", run.plan.tags},
            {"complete", run.is_complete()},
            {"imported", run.imported},
            {"machine", run.machine},
            {"plan", std::move(plan)},
            {"tuning", run.tuning},
            {"cases", Json::array()}};
  for (const auto& [position, outcome] : run.cases) json["cases"].emplace_back(outcome);
  if (run.imported && run.imported->is_foreign()) {
    visit_counts(json, [](Json& count) { count = count == 0 ? Json() : count; });
  }
  if (!run.samples.empty()) json["samples"] = samples_to_json(run);
  return json;
}

Run run_from_json(Json json) try {
  if (json["schema"] != kJsonSchema) {
    throw Error("its schema is {}, and this mlrace reads {}; upgrade mlrace",
                shorten(dump_json(json["schema"]), 20), kJsonSchema);
  }
  if (!json["cases"].is_array()) throw Error("it has no list of cases");
  if (json["machine"].is_null()) json["machine"] = Json::object();
  visit_counts(json, [](Json& count) { count = count.is_null() ? Json(0) : count; });
  Run run{.id = text_at(json, "run"),
          .started = text_at(json, "started"),
          .mlrace_version = text_at(json, "mlrace_version"),
          .command = text_at(json, "command"),
          .machine = json["machine"].get<Machine>(),
          .plan = json.value("plan", Plan()),
          .imported = json["imported"].get<std::optional<Import>>(),
          .tuning = json["tuning"].get<std::optional<TuningSummary>>()};
  run.plan.tags = json.value("tags", StringMap());
  run.plan.cases.clear();
  run.plan.data.reset();
  for (const Json& outcome : json["cases"]) add_case(run, outcome);
  for (const Json& row : json["samples"]) add_sample(run, row);
  return run;
} catch (const Json::exception& error) {
  throw Error("{}", error.what());
}

}  // namespace mlrace
