#include "report/csv.hpp"

#include <algorithm>
#include <concepts>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "domain/describe.hpp"
#include "domain/figures.hpp"
#include "support/names.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

// RFC 4180, with an apostrophe before text that a spreadsheet would run as a formula.
std::string field(std::string_view raw) {
  std::string text = printable(raw);
  const std::string_view content = trim(text);
  if (!content.empty() && std::string_view("=+-@").find(content[0]) != std::string_view::npos) {
    text.insert(0, "'");
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string field(std::integral auto value) { return fmt::format("{}", value); }
std::string field(double value) { return fmt::format("{}", value); }
std::string field(NamedEnum auto value) { return std::string(name_of(value)); }
std::string field(const NamedValue auto& value) { return field(value.name()); }

template <typename Value>
std::string field(const std::optional<Value>& value) {
  return value ? field(*value) : "";
}

void case_columns(const Case& spec, auto&& column) {
  column("model", spec.model);
  column("task", spec.task);
  column("batch", spec.batch);
  column("seq", spec.seq);
  column("precision", spec.precision);
  column("device", spec.device);
  column("threads", spec.threads > 0 ? std::optional(spec.threads) : std::nullopt);
  column("replicas", spec.replicas);
}

// Readers may go by position, so a new column goes at the end.
void columns(const Run& run, const CaseResult& outcome, const Result& result, auto&& column) {
  const auto figures = [&](std::initializer_list<FigureSpec> specs) {
    for (const FigureSpec& spec : specs) column(spec.key, spec.of(result));
  };
  column("run", run.id);
  case_columns(outcome.spec, column);
  column("name", result.name);
  column("stack", result.stack);
  column("status", result.status);
  column("reason", result.reason);
  column("verdict", outcome.verdict.kind);
  column("fastest", contains(outcome.verdict.fastest, result.name));
  column("steps", result.steps);
  column("launches", result.launches);
  using namespace figure;
  figures({kMedian, kLow, kHigh, kMean, kStdev, kP95, kP99, kThroughput});
  column("throughput_unit", result.throughput.unit);
  column("ratio", result.ratio.value);
  column("ratio_low", result.ratio.low);
  column("ratio_high", result.ratio.high);
  figures({kLoad, kFirstCall});
  column("compile_cache", setting_of(result.effective, setting::kCompileCache));
  figures({kPeakHost, kCoresUsed});
  column("agreement", result.agreement.state);
  column("agreement_error", result.agreement.error);
  column("protocol", run.plan.rules.protocol);
  column("cpu", run.machine.cpu);
  column("api", outcome.spec.api);
  column("image_size", outcome.spec.image_size);
  column("new_tokens", outcome.spec.new_tokens);
  column("rank", outcome.spec.rank);
  figures({kFirstToken, kDecodeRate});
  column("trainable_parameters", setting_of(result.effective, setting::kTrainableParameters));
  column("caveats", join(outcome.verdict.caveats, " "));
  column("workload", outcome.spec.workload);
  column("scale", outcome.spec.scale);
  const auto model = std::ranges::find(run.plan.models, outcome.spec.model, &Model::name);
  column("model_changes", model == run.plan.models.end() ? "" : describe_changes(*model));
  column("gpu", gpu_name(run.machine, outcome.spec));
  figures({kPeakDevice, kEnergy, kFlopRate, kRooflineShare});
  const Estimate vs_baseline = result.vs_baseline.value_or(BaselineRatio{}).ratio;
  column("vs_baseline", vs_baseline.value);
  column("vs_baseline_low", vs_baseline.low);
  column("vs_baseline_high", vs_baseline.high);
  column("imported", run.imported ? run.imported->format : "");
  column("scaling_efficiency", result.scaling_efficiency.value);
  column("node", result.node);
  figures({kQuantizedShare});
  const Choice choice = outcome.verdict.choice.value_or(Choice{});
  column("choice", choice.name);
  column("choice_at_most", choice.at_most);
  column("needs_s", outcome.verdict.needs_s);
  column("load_overlapped", result.cold.load_overlapped);
  column("first_call_overlapped", result.cold.first_call_overlapped);
  figures({kYardstick});
  column("quality_metric", result.quality ? result.quality->metric : "");
  figures({kQuality, kReferenceQuality, kDrop, kDropLow, kDropHigh, kSameAnswers});
  column("examples", outcome.data ? std::optional(outcome.data->examples) : std::nullopt);
  column("preprocess_ms", outcome.data.value_or(DataUse()).preprocess_ms);
  column("result_precision", outcome.precision_of(result));
  column("on_frontier",
         outcome.frontier ? std::optional(contains(*outcome.frontier, result.name)) : std::nullopt);
  figures({kDivergence, kBitsPerWeight, kFileSize, kCacheSize});
  column("rate", outcome.spec.load.rate);
  column("concurrency", outcome.spec.load.concurrency);
  figures({kSent, kCompleted, kFailed, kOutputTokens, kTokenRate, kGoodput, kMaxRate, kMaxRateLow,
           kMaxRateHigh, kTtft, kTtftP95, kTtftP99, kTpot, kTpotP95, kTpotP99, kRecall,
           kReciprocalRank});
  for (const TaskDefinition* task : task_definitions()) {
    for (const FigureSpec& spec : task->other_figures()) {
      if (spec.getter == nullptr) figures({spec});
    }
  }
  figures({kCost});
  column("tags", describe_tags(run.plan.tags));
}

void columns(const ResultPair& pair, auto&& column) {
  case_columns(pair.spec, column);
  column("name_before", pair.before.name);
  column("name_after", pair.after.name);
  column("status_before", pair.before.status);
  column("status_after", pair.after.status);
  column("median_before_ms", pair.before_ms);
  column("median_after_ms", pair.after_ms);
  column("ratio", pair.ratio.value);
  column("ratio_low", pair.ratio.low);
  column("ratio_high", pair.ratio.high);
  column("peak_before_mib", pair.before_mib);
  column("peak_after_mib", pair.after_mib);
  column("shift", pair.change);
  column("too_slow", pair.too_slow);
  column("too_large", pair.too_large);
  column("machine_ratio", pair.machine_ratio);
  column("cannot_tell", pair.cannot_tell);
  column("rate", pair.spec.load.rate);
  column("concurrency", pair.spec.load.concurrency);
}

template <typename... Records>
std::string header_of(const Records&... records) {
  Strings names;
  columns(records..., [&](const char* name, const auto& /*value*/) { names.emplace_back(name); });
  return join(names, ",") + '\n';
}

template <typename... Records>
std::string row_of(const Records&... records) {
  Strings fields;
  columns(records...,
          [&](const auto& /*column*/, const auto& value) { fields.push_back(field(value)); });
  return join(fields, ",") + '\n';
}

}  // namespace

std::string render_csv(const Run& run) {
  std::string csv = header_of(run, CaseResult(), Result());
  for (const auto& [position, outcome] : run.cases) {
    for (const Result& result : outcome.results) csv += row_of(run, outcome, result);
  }
  return csv;
}

std::string render_csv(const Comparison& comparison) {
  std::string csv = header_of(ResultPair());
  for (const ResultPair& pair : comparison.pairs) csv += row_of(pair);
  return csv;
}

std::string render_legacy_csv(const Run& run) {
  constexpr double kMsASecond = 1000;
  std::set<std::pair<int, int>> shapes;
  for (const Case& spec : run.plan.cases) shapes.emplace(spec.batch, spec.seq.value_or(0));
  std::map<std::tuple<std::string, int, int>, Figure> times;
  for (const auto& [position, outcome] : run.cases) {
    const Case& spec = outcome.spec;
    times[{spec.model.value_or(""), spec.batch, spec.seq.value_or(0)}] =
        outcome.results.at(0).latency_ms.mean;
  }
  std::string csv = "model";
  for (const auto& [batch, seq] : shapes) csv += fmt::format(",{}x{}", batch, seq);
  for (const Model& model : run.plan.models) {
    csv += "\r\n" + field(model.name);
    for (const auto& [batch, seq] : shapes) {
      const Figure ms = times[{model.name, batch, seq}];
      csv += "," + (ms ? field(*ms / kMsASecond) : "N/A");
    }
  }
  return csv + "\r\n";
}

}  // namespace mlrace
