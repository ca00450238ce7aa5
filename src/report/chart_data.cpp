#include "report/chart_data.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/advice.hpp"
#include "analysis/counterparts.hpp"
#include "analysis/doubts.hpp"
#include "analysis/frontier.hpp"
#include "domain/describe.hpp"
#include "domain/figures.hpp"
#include "domain/json.hpp"
#include "report/across_runs.hpp"
#include "report/case_table.hpp"
#include "report/data_report.hpp"
#include "report/findings_report.hpp"
#include "report/sentence.hpp"
#include "report/time_report.hpp"
#include "report/winner_map.hpp"

namespace mlrace {
namespace {

// Four digits are more than a chart can show, and keep a whole suite's page small.
double rounded_ms(const Sample& sample, std::size_t batches) {
  const double ms = to_ms(sample.call.wall) / static_cast<double>(batches);
  if (ms <= 0) return 0;
  const double scale = std::pow(10, 3 - std::floor(std::log10(ms)));
  return std::round(ms * scale) / scale;
}

// Both traces are of [number of the call, ms]. As in the table, that is for one of its batches.
void add_traces(Json& json, const std::vector<Sample>& samples, std::size_t batches) {
  constexpr std::size_t kMostWarmUps = 60;
  constexpr std::size_t kMostTimed = 400;
  const auto timed =
      static_cast<std::size_t>(std::ranges::count(samples, Phase::timed, &Sample::phase));
  const std::size_t stride = (timed + kMostTimed - 1) / kMostTimed;
  Json warm_up = Json::array();
  Json raw = Json::array();
  std::size_t seen = 0;
  for (const Sample& sample : samples) {
    const bool is_cold = sample.phase == Phase::first || sample.phase == Phase::warmup;
    if (is_cold && sample.launch == samples.front().launch && warm_up.size() < kMostWarmUps) {
      warm_up.push_back({warm_up.size() + 1, rounded_ms(sample, batches)});
    } else if (sample.phase == Phase::timed && seen++ % stride == 0) {
      raw.push_back({seen, rounded_ms(sample, batches)});
    }
  }
  json["warmUp"] = std::move(warm_up);
  json["timed"] = std::move(raw);
  json["isThinned"] = stride > 1;
}

// The error of a contender that matches is rounding noise, and alone it is not worth a chart.
bool has_errors_to_chart(const CaseResult& outcome) {
  return std::ranges::any_of(outcome.results, [](const Result& result) {
    return result.status == Status::ok && result.agreement.state == AgreementState::close;
  });
}

Json result_data(const Result& result, const CaseResult& outcome) {
  const Verdict& verdict = outcome.verdict;
  const Latency& latency = result.latency_ms;
  double scale = 1;
  if (const Figure comparable = comparable_ms(result, outcome);
      comparable && medians_mislead(outcome) && latency.median > 0) {
    scale = *comparable / latency.median.value_or(1);
  }
  const auto scaled = [&](Figure ms) { return ms ? Json(*ms * scale) : Json(); };
  return {{"name", printable(result.name)},
          {"ms", scaled(latency.median)},
          {"low", scaled(latency.low)},
          {"high", scaled(latency.high)},
          {"rate", result.throughput.value},
          {"unit", printable(result.throughput.unit)},
          {"isFastest", verdict.is_contested() && contains(front_runners(outcome), result.name)},
          {"mib", peak_memory_figure(outcome.spec).of(result)},
          {"error", has_errors_to_chart(outcome) ? result.agreement.error : std::nullopt}};
}

std::string loss_title(const CaseResult& outcome) {
  if (outcome.passage) return "KL divergence from the reference";
  return outcome.data && outcome.data->head != DataUse::kTraining ? "drop in quality"
                                                                  : "relative L2 error";
}

// Those over the limit are among its points, so that the chart shows what they would buy.
Json frontier_data(const CaseResult& outcome) {
  if (!outcome.frontier) return nullptr;
  Json points = Json::array();
  for (const Result& result : outcome.results) {
    if (!result.latency_ms.median) continue;
    points.push_back({{"name", printable(result.name)},
                      {"stack", printable(result.stack)},
                      {"precision", printable(outcome.precision_of(result).name())},
                      {"ms", comparable_ms(result, outcome).value_or(*result.latency_ms.median)},
                      {"mib", peak_memory_figure(outcome.spec).of(result)},
                      {"loss", loss_of(result)},
                      {"isOnFrontier", contains(*outcome.frontier, result.name)},
                      {"isOverLimit", result.is_timed_apart()}});
  }
  return {{"lossTitle", loss_title(outcome)}, {"points", std::move(points)}};
}

// Cases with the same `line` differ only in their load.
Json load_data(const CaseResult& outcome) {
  Case line = outcome.spec;
  if (!line.load.is_set()) return nullptr;
  Json points = Json::array();
  for (const Result& result : outcome.results) {
    if (result.status != Status::ok || !result.serving) continue;
    const std::string name = printable(result.name);
    if (!line.load.seeks_max_rate) {
      points.push_back({{"name", name},
                        {"x", line.load.rate.value_or(line.load.concurrency.value_or(0))},
                        {"y", result.latency_ms.median},
                        {"low", result.latency_ms.low},
                        {"high", result.latency_ms.high},
                        {"p95", result.latency_ms.p95},
                        {"ttft", result.serving->ttft_ms.median}});
      continue;
    }
    for (const ServedWindow& window : result.serving->windows) {
      if (!window.median_ms) continue;
      points.push_back({{"name", name},
                        {"x", window.rate},
                        {"y", window.median_ms},
                        {"isHollow", !window.is_counted}});
    }
  }
  if (line.load.rate) line.load.rate = 0;
  if (line.load.concurrency) line.load.concurrency = 0;
  return {{"line", dump_json(line)},
          {"title", line.load.concurrency ? "requests in flight" : "requests a second"},
          {"isSearch", line.load.seeks_max_rate},
          {"points", std::move(points)}};
}

// A bar for each contender, made of the kinds.
Json explanation_data(const CaseResult& outcome, const Rules& rules) {
  if (!outcome.explanation) return nullptr;
  const TimeGap gap(outcome, *outcome.explanation, rules);
  Json json{{"timeHtml", render_html(where_time_goes(outcome, rules))},
            {"outputsHtml", render_html(where_outputs_part(outcome))},
            {"adviceHtml", render_html(tested_advice(outcome))},
            {"contenders", Json::array()},
            {"kinds", Json::array()}};
  for (const std::string& name : gap.contenders()) json["contenders"].push_back(printable(name));
  for (const Part& kind : outcome.explanation->kinds) {
    std::vector<double> ms;
    for (const std::string& name : gap.contenders()) ms.push_back(kind.ms_of(name));
    json["kinds"].push_back(
        {{"name", name_of(kind.kind)}, {"number", static_cast<int>(kind.kind)}, {"ms", ms}});
  }
  return json;
}

// Under a chart there is room for a few letters: the first that tell the runs apart.
Strings ticks_of(std::span<const Run> runs) {
  const auto by = [&](const auto& tick_of) {
    Strings ticks;
    for (const Run& run : runs) ticks.push_back(tick_of(run));
    return ticks;
  };
  std::vector<Strings> ways;
  for (const auto& [key, value] : runs.back().plan.tags) {
    ways.push_back(by([&, &key = key](const Run& run) {
      if (!run.plan.tags.contains(key)) return std::string();
      return describe_tags({{key, run.plan.tags.at(key)}}).substr(key.size() + 1);
    }));
  }
  // The date, the day with its minute, and the second.
  for (const auto& [from, length] : {std::pair(0UL, 10UL), {5, 11}, {11, 8}}) {
    ways.push_back(by([&, from = from, length = length](const Run& run) {
      std::string tick = run.started.substr(std::min(from, run.started.size()), length);
      std::ranges::replace(tick, 'T', ' ');
      return tick;
    }));
  }
  const auto found = std::ranges::find_if(ways, [](const Strings& ticks) {
    return !contains(ticks, "") && std::set(ticks.begin(), ticks.end()).size() == ticks.size();
  });
  if (found != ways.end()) return *found;
  return by([&](const Run& run) { return std::to_string(&run - runs.data() + 1); });
}

Json case_data(const CaseResult& outcome, const Run& run, const Strings& shared,
               const CaseSamples& samples) {
  const Case& spec = outcome.spec;
  Case sweep = spec;
  sweep.batch = 1;
  sweep.seq.reset();
  if (!run.tuning) sweep.workload.reset();
  Json json{{"title", printable(describe(spec) + own_settings(spec, shared))},
            {"sweep", dump_json(sweep)},
            {"sweepTitle", printable(describe_model(spec) + own_settings(spec, shared))},
            {"batch", spec.batch},
            {"seq", spec.seq},
            {"sample", describe_sample(spec)},
            {"onGpu", spec.on_gpu()},
            {"winner", printable(winner_label(outcome))},
            {"isQualified", is_qualified(outcome)},
            {"leader", outcome.verdict.kind == VerdictKind::winner
                           ? printable(join(outcome.verdict.fastest, ""))
                           : ""},
            {"isComparable", medians_mislead(outcome)},
            {"verdictHtml", render_html(case_in_full(outcome, run.plan.rules))},
            {"tableHtml", render_html({case_table(outcome, run.plan.rules.protocol)})},
            {"samplesHtml", render_html(sample_table(outcome))},
            {"frontier", frontier_data(outcome)},
            {"load", load_data(outcome)},
            {"explanation", explanation_data(outcome, run.plan.rules)},
            {"results", Json::array()}};
  for (const Result& result : outcome.results) {
    if (result.status != Status::ok || !result.latency_ms.median) continue;
    const auto found = samples.find(result.name);
    add_traces(json["results"].emplace_back(result_data(result, outcome)),
               found == samples.end() ? std::vector<Sample>() : found->second,
               outcome.data.value_or(DataUse()).batches);
  }
  return json;
}

}  // namespace

Json chart_data(std::span<const Run> runs) {
  const Strings machines = machine_labels(runs);
  const Strings ticks = ticks_of(runs);
  std::map<std::string, std::size_t> work_numbers;
  std::map<std::string, std::size_t> sweep_numbers;
  Json data = Json::array();
  for (const Run& run : runs) {
    const Strings shared = shared_settings(run.plan.cases);
    Json cases = Json::array();
    auto entry = run.cases.begin();
    for (const auto& [key, outcome] : keyed_cases(run)) {
      const auto samples = run.samples.find((entry++)->first);
      Json& json = cases.emplace_back(case_data(
          *outcome, run, shared, samples == run.samples.end() ? CaseSamples() : samples->second));
      json["work"] = work_numbers.try_emplace(key, work_numbers.size()).first->second;
      json["sweep"] = sweep_numbers.try_emplace(json["sweep"], sweep_numbers.size()).first->second;
    }
    data.push_back({{"label", printable(run_label(run))},
                    {"tick", printable(ticks[data.size()])},
                    {"machine", printable(machines[data.size()])},
                    {"isImported", run.imported.has_value()},
                    {"cases", std::move(cases)}});
  }
  return data;
}

}  // namespace mlrace
