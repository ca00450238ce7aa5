#include "exchange/foreign_run.hpp"

#include "tasks/table.hpp"

namespace mlrace {

Run foreign_run(const std::string& format) {
  return {.plan = {.rules = {.protocol = Protocol::classic}}, .imported = Import{.format = format}};
}

Case hinted_case(const ImportHints& hints) {
  return {.model = hints.model,
          .task = hints.task.value_or(Task()),
          .batch = hints.batch.value_or(1),
          .seq = hints.seq,
          .precision = hints.precision.value_or(Precision::unknown),
          .device = hints.device.value_or(Device{DeviceType::unknown}),
          .threads = 0};
}

void add_lone_result(Run& run, const Case& spec, Result result) {
  CaseResult outcome{.spec = spec, .schedule = Schedule::sequential};
  if (result.status == Status::ok) outcome.verdict = {VerdictKind::single, {result.name}};
  if (const double ms = result.latency_ms.mean.value_or(0); ms > 0) {
    result.ratio.value = 1;
    result.throughput = throughput_of(spec, Milliseconds(ms));
  }
  outcome.results.push_back(std::move(result));
  run.cases[run.plan.cases.size()] = std::move(outcome);
  run.plan.cases.push_back(spec);
}

}  // namespace mlrace
