#pragma once

#include <concepts>
#include <type_traits>

#include "domain/figures.hpp"
#include "domain/model.hpp"
#include "domain/run.hpp"

/// The keys of the public JSON. Each record lists its fields once, and json.cpp walks that list
/// both to write and to read.
namespace mlrace::json_fields {

template <typename Record, typename Plain>
concept Is = std::same_as<std::remove_const_t<Record>, Plain>;

void fields(Is<Gpu> auto& self, auto&& field) {
  field("name", self.name);
  field("memory_mib", self.memory_mib);
  field("compute_capability", self.compute_capability);
  field("driver", self.driver);
  field("cuda", self.cuda);
}

void fields(Is<Ceiling> auto& self, auto&& field) {
  field("device", self.device);
  field("hardware", self.hardware);
  field("cores", self.cores);
  field("flop_per_s", self.flop_per_s);
  field("bytes_per_s", self.bytes_per_s);
  field("cache_bytes", self.cache_bytes);
}

void fields(Is<Work> auto& self, auto&& field) {
  field("flops", self.flops);
  field("bytes", self.bytes);
}

void fields(Is<Machine> auto& self, auto&& field) {
  field("host", self.host);
  field("os", self.os);
  field("architecture", self.architecture);
  field("cpu", self.cpu);
  field("cores", self.cores);
  field("logical_cpus", self.logical_cpus);
  field("memory_mib", self.memory_mib);
  field("gpus", self.gpus);
}

void fields(Is<Case> auto& self, auto&& field) {
  field("model", self.model);
  field("task", self.task);
  field("batch", self.batch);
  field("seq", self.seq);
  field("precision", self.precision);
  field("device", self.device);
  field("threads", self.threads);
  field("replicas", self.replicas);
  field("api", self.api);
  field("image_size", self.image_size);
  field("new_tokens", self.new_tokens);
  field("rank", self.rank);
  field("workload", self.workload);
  field("scale", self.scale);
  field("rate", self.rate);
  field("concurrency", self.concurrency);
  field("seeks_max_rate", self.seeks_max_rate);
  field("shared_prefix", self.shared_prefix);
}

void fields(Is<Contender> auto& self, auto&& field) {
  field("name", self.name);
  field("stack", self.stack);
  field("script", self.script);
  field("python", self.python);
  field("pins", self.pins);
  field("options", self.options);
  field("precision", self.precision);
  field("threads", self.threads);
  field("graph", self.graph);
  field("is_offered", self.is_offered);
  field("url", self.url);
}

void fields(Is<Model> auto& self, auto&& field) {
  field("name", self.name);
  field("source", self.origin);
  field("location", self.location);
  field("revision", self.revision);
  field("weights", self.weights);
  field("layers", self.layers);
  field("image_size", self.image_size);
  field("overrides", self.overrides);
  field("feed", self.feed);
}

void fields(Is<Import> auto& self, auto&& field) {
  field("file", self.file);
  field("format", self.format);
  field("complete", self.complete);
}

void fields(Is<Gate> auto& self, auto&& field) {
  field("baseline", self.baseline);
  field("fail_if_slower", self.slower);
  field("fail_if_larger", self.larger);
}

void fields(Is<Slo> auto& self, auto&& field) {
  field("ttft_s", self.ttft);
  field("tpot_s", self.tpot);
  field("latency_s", self.latency);
}

void fields(Is<Rules> auto& self, auto&& field) {
  field("protocol", self.protocol);
  field("tie", self.tie);
  field("budget_s", self.budget);
  field("warmup", self.warmup);
  field("repeats", self.repeats);
  field("max_rounds", self.max_rounds);
  field("min_rounds", self.min_rounds);
  field("max_launches", self.max_launches);
  field("max_error", self.max_error);
  field("overlap", self.overlap);
  field("max_drop", self.max_drop);
  field("slo", self.slo);
  field("window_s", self.window);
  field("chat_endpoint", self.chat_endpoint);
  fields(self.gate, field);
}

void fields(Is<Question> auto& self, auto&& field) {
  field("kind", self.kind);
  field("title", self.title);
  field("of", self.of);
  field("over", self.over);
  field("published", self.published);
  field("figures", self.figures);
}

void fields(Is<Study> auto& self, auto&& field) {
  field("title", self.title);
  field("questions", self.questions);
  field("published_ms", self.published_ms);
}

void fields(Is<DataSource> auto& self, auto&& field) {
  field("name", self.name);
  field("location", self.location);
  field("is_on_hub", self.is_on_hub);
  field("input_columns", self.input_columns);
  field("label_column", self.label_column);
  field("limit", self.limit);
  field("revision", self.revision);
}

void fields(Is<TextFile> auto& self, auto&& field) {
  field("path", self.path);
  field("digest", self.digest);
}

void fields(Is<Plan> auto& self, auto&& field) {
  field("models", self.models);
  field("contenders", self.contenders);
  field("cases", self.cases);
  field("rules", self.rules);
  field("texts", self.texts);
  field("text_file", self.text_file);
  field("examples", self.examples);
  field("seed", self.seed);
  field("timeout_s", self.timeout);
  field("memory_limit_bytes", self.memory_limit);
  field("trust_remote_code", self.trust_remote_code);
  field("default_stacks", self.default_stacks);
  field("default_batch", self.default_batch);
  field("study", self.study);
  field("seeks_largest_batch", self.seeks_largest_batch);
  field("chat", self.chat);
  field("data", self.data);
}

void fields(Is<Estimate> auto& self, auto&& field) {
  field("value", self.value);
  field("low", self.low);
  field("high", self.high);
}

void fields(Is<BaselineRatio> auto& self, auto&& field) {
  fields(self.ratio, field);
  field("shown_slower", self.shown_slower);
}

void fields(Is<Latency> auto& self, auto&& field) {
  for (const FigureSpec& spec : figure::kOfLatency) {
    field(spec.key, self.*std::get<Figure Latency::*>(spec.place));
  }
}

void fields(Is<Throughput> auto& self, auto&& field) {
  field("value", self.value);
  field("unit", self.unit);
}

void fields(Is<Agreement> auto& self, auto&& field) {
  field("state", self.state);
  field("error", self.error);
  field("limit", self.limit);
  field("note", self.note);
  field("reference_precision", self.reference_precision);
}

void fields(Is<Quality> auto& self, auto&& field) {
  field("metric", self.metric);
  field("value", self.value);
  field("reference", self.reference);
  field("drop", self.drop);
  field("drop_low", self.drop_low);
  field("drop_high", self.drop_high);
  field("drop_bound", self.drop_bound);
  field("same_answers", self.same_answers);
  field("examples", self.examples);
  field("changed", self.changed);
  field("value_low", self.value_low);
  field("value_high", self.value_high);
  field("same_low", self.same_low);
  field("same_high", self.same_high);
  field("kl", self.kl);
  field("kl_low", self.kl_low);
  field("kl_high", self.kl_high);
}

void fields(Is<PassageUse> auto& self, auto&& field) {
  field("revision", self.revision);
  field("windows", self.windows);
  field("window_tokens", self.window_tokens);
  field("is_cut_short", self.is_cut_short);
  field("reference_precision", self.reference_precision);
  field("prompt_end", self.prompt_end);
}

void fields(Is<DataUse> auto& self, auto&& field) {
  field("head", self.head);
  field("revision", self.revision);
  field("examples", self.examples);
  field("has_labels", self.has_labels);
  field("truncated", self.truncated);
  field("calibration", self.calibration);
  field("skipped_files", self.skipped_files);
  field("batches", self.batches);
  field("preprocess_ms", self.preprocess_ms);
}

void fields(Is<TextUse> auto& self, auto&& field) {
  field("used", self.used);
  field("given", self.given);
}

void fields(Is<Percentiles> auto& self, auto&& field) {
  field("median", self.median);
  field("p95", self.p95);
  field("p99", self.p99);
}

void fields(Is<ServedWindow> auto& self, auto&& field) {
  field("round", self.round);
  field("launch", self.launch);
  field("is_counted", self.is_counted);
  field("rate", self.rate);
  field("seconds", self.seconds);
  field("sent", self.sent);
  field("completed", self.completed);
  field("within_slo", self.within_slo);
  field("stopped_early", self.stopped_early);
  field("prompt_tokens", self.prompt_tokens);
  field("output_tokens", self.output_tokens);
  field("failures", self.failures);
  field("median_ms", self.median_ms);
  field("comparable_ms", self.comparable_ms);
  field("lag_ms", self.lag_ms);
  field("generator_busy", self.generator_busy);
}

void fields(Is<Serving> auto& self, auto&& field) {
  field("sent", self.sent);
  field("completed", self.completed);
  field("failed", self.failed);
  field("failures", self.failures);
  field("stopped_early", self.stopped_early);
  field("output_tokens", self.output_tokens);
  field("tokens_per_s", self.tokens_per_s);
  field("goodput", self.goodput);
  field("max_rate", self.max_rate);
  field("max_rate_low", self.max_rate_low);
  field("max_rate_high", self.max_rate_high);
  field("ttft_ms", self.ttft_ms);
  field("tpot_ms", self.tpot_ms);
  field("windows", self.windows);
}

void fields(Is<Result> auto& self, auto&& field) {
  field("name", self.name);
  field("stack", self.stack);
  field("precision", self.entered_in);
  field("status", self.status);
  field("reason", self.reason);
  field("steps", self.steps);
  field("launches", self.launches);
  field("latency_ms", self.latency_ms);
  field("throughput", self.throughput);
  field("ratio", self.ratio);
  field("vs_baseline", self.vs_baseline);
  for (const FigureSpec& spec : figure::kOfResult) {
    field(spec.key, self.*std::get<Figure Result::*>(spec.place));
  }
  field("load_overlapped", self.load_overlapped);
  field("first_call_overlapped", self.first_call_overlapped);
  field("scaling_efficiency", self.scaling_efficiency);
  field("node", self.node);
  field("agreement", self.agreement);
  field("quality", self.quality);
  field("sample", self.sample);
  field("serving", self.serving);
  field("versions", self.versions);
  field("effective", self.effective);
}

void fields(Is<Choice> auto& self, auto&& field) {
  field("name", self.name);
  field("at_most", self.at_most);
}

void fields(Is<Verdict> auto& self, auto&& field) {
  field("kind", self.kind);
  field("fastest", self.fastest);
  field("choice", self.choice);
  field("needs_s", self.needs_s);
  field("caveats", self.caveats);
}

void fields(Is<PartVerdict> auto& self, auto&& field) {
  field("part", self.part);
  field("kind", self.kind);
  field("fastest", self.fastest);
  field("ratios", self.ratios);
}

void fields(Is<Part> auto& self, auto&& field) {
  field("name", self.name);
  field("kind", self.kind);
  field("phase", self.phase);
  field("fused_with", self.fused_with);
  field("flops", self.flops);
  field("least_ms", self.least_ms);
  field("ms", self.ms);
}

void fields(Is<ModuleError> auto& self, auto&& field) {
  field("name", self.name);
  field("before", self.before);
  field("after", self.after);
}

void fields(Is<Divergence> auto& self, auto&& field) {
  field("first", self.first);
  field("most_added", self.most_added);
  field("why_unknown", self.why_unknown);
}

void fields(Is<Remedy> auto& self, auto&& field) {
  field("contender", self.contender);
  field("cause", self.cause);
  field("evidence", self.evidence);
  field("flag", self.flag);
  field("gain", self.gain);
  field("gain_low", self.gain_low);
  field("gain_high", self.gain_high);
}

void fields(Is<Explanation> auto& self, auto&& field) {
  field("parts", self.parts);
  field("kinds", self.kinds);
  field("covered", self.covered);
  field("mapped", self.mapped);
  field("overhead", self.overhead);
  field("drift", self.drift);
  field("not_profiled", self.not_profiled);
  field("divergence", self.divergence);
  field("advice", self.advice);
  field("no_gain", self.no_gain);
}

void fields(Is<CaseResult> auto& self, auto&& field) {
  fields(self.spec, field);
  field("complete", self.complete);
  field("schedule", self.schedule);
  field("rounds", self.rounds);
  field("timing_s", self.timing_s);
  field("foreign_cores", self.foreign_cores);
  field("foreign_device_mib", self.foreign_device_mib);
  field("throttled_by", self.throttled_by);
  field("work", self.work);
  field("backbone_only", self.backbone_only);
  field("texts", self.texts);
  field("data", self.data);
  field("passage", self.passage);
  field("max_drop", self.max_drop);
  field("verdict", self.verdict);
  field("part_verdicts", self.part_verdicts);
  field("frontier", self.frontier);
  field("results", self.results);
}

}  // namespace mlrace::json_fields
