#include "report/case_table.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "support/names.hpp"

namespace mlrace {
namespace {

std::string number(Figure figure) { return figure ? format_number(*figure) : "-"; }

std::string whole(Figure figure) { return figure ? fmt::format("{:.0f}", *figure) : "-"; }

std::string seconds(Figure ms) { return ms ? fmt::format("{:.2f}", *ms / 1000) : "-"; }

std::string latency_interval(const Latency& latency) {
  return latency.low ? number(latency.low) + "-" + number(latency.high) : "-";
}

std::string ratio(const Estimate& ratio, bool is_leader) {
  if (!ratio.value) return "-";
  if (is_leader || !ratio.low || !ratio.high) return fmt::format("{:.2f}x", *ratio.value);
  return fmt::format("{:.2f}x ({:.2f}-{:.2f})", *ratio.value, *ratio.low, *ratio.high);
}

std::string efficiency(const Estimate& share) {
  if (!share.value) return "-";
  if (!share.low || !share.high) return fmt::format("{:.0f}%", 100 * *share.value);
  return fmt::format("{:.0f}% ({:.0f}-{:.0f})", 100 * *share.value, 100 * *share.low,
                     100 * *share.high);
}

std::string agreement(const Agreement& agreement, bool with_error) {
  const std::string state(name_of(agreement.state));
  return with_error && agreement.error ? fmt::format("{} {:.1e}", state, *agreement.error) : state;
}

void columns(const CaseResult& outcome, const Result& result, Protocol protocol, Columns shown,
             auto&& column) {
  const Case& spec = outcome.spec;
  const Latency& latency = result.latency_ms;
  const Strings& fastest = outcome.verdict.fastest;
  column({"contender"}, result.name);
  if (protocol == Protocol::classic) {
    column({"mean ms", true}, number(latency.mean));
    column({"st. dev.", true, 3}, number(latency.stdev));
  } else {
    column({"median ms", true}, number(latency.median));
    column({"95% interval", true, 3}, latency_interval(latency));
  }
  column({"vs fastest"}, ratio(result.ratio, !fastest.empty() && fastest.front() == result.name));
  if (spec.new_tokens) {
    column({"1st token ms", true}, number(result.first_token_ms));
    column({"decode tok/s", true}, number(result.decode_tokens_per_s));
  } else if (shown == Columns::all) {
    column({"samples/s", true, 4}, number(result.throughput.value));
  }
  if (outcome.work) {
    const Figure rate = result.flop_per_s;
    const Figure share = result.roofline_share;
    column({"GFLOP/s", true, 5}, rate ? format_number(*rate / std::giga::num) : "-");
    column({"of roofline", true, 1}, share ? fmt::format("{:.0f}%", 100 * *share) : "-");
  }
  if (spec.replicas > 1) column({"scaling"}, efficiency(result.scaling_efficiency));
  if (spec.rank) {
    const auto count = setting_of<std::int64_t>(result.effective, "trainable_parameters");
    column({"trainable", true}, count ? std::to_string(*count) : "-");
  }
  if (shown == Columns::all) {
    column({"load s", true, 2}, seconds(result.load_ms));
    column({"first s", true, 1},
           (found_compiled_code(result) ? "*" : "") + seconds(result.first_call_ms));
  }
  if (spec.on_gpu()) {
    column({"GPU MiB", true}, whole(result.peak_device_mib));
    column({"J/step", true, 5}, number(result.energy_j));
  } else {
    column({"peak MiB", true}, whole(result.peak_rss_mib));
  }
  const bool is_reduced = spec.precision != "fp32" || shown == Columns::trade_off;
  column({is_reduced ? "error vs fp32" : "output"}, agreement(result.agreement, is_reduced));
}

Table::Row row_of(const Result& result, const CaseResult& outcome, Protocol protocol,
                  Columns shown) {
  if (result.status != Status::ok) {
    return {{result.name},
            is_failure(result.status) ? Tone::bad : Tone::quiet,
            fmt::format("{}: {}", name_of(result.status), result.reason.value_or(""))};
  }
  Table::Row row{.tone = contains(outcome.verdict.fastest, result.name) ? Tone::good : Tone::plain};
  columns(outcome, result, protocol, shown, [&](const Table::Column& /*column*/, std::string cell) {
    row.cells.push_back(std::move(cell));
  });
  return row;
}

}  // namespace

Table case_table(const CaseResult& outcome, Protocol protocol, Columns shown) {
  Table table;
  columns(outcome, {}, protocol, shown,
          [&](const Table::Column& column, const std::string& /*cell*/) {
            table.columns.push_back(column);
          });
  std::vector<const Result*> ranked;
  ranked.reserve(outcome.results.size());
  for (const Result& result : outcome.results) ranked.push_back(&result);
  std::ranges::stable_sort(ranked, {}, [](const Result* result) {
    return std::pair(result->status != Status::ok, result->ratio.value.value_or(HUGE_VAL));
  });
  for (const Result* result : ranked)
    table.rows.push_back(row_of(*result, outcome, protocol, shown));
  return table;
}

bool found_compiled_code(const Result& result) {
  return setting_of<std::string>(result.effective, "compile_cache") == "warm";
}

}  // namespace mlrace
