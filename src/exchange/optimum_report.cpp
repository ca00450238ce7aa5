#include "exchange/optimum_report.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "exchange/foreign_run.hpp"
#include "stats/describe.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr double kMibAMegabyte = 1e6 / kMiB;

// The file's values by their dotted paths, which is how its flat form has them.
class Values {
 public:
  explicit Values(const Json& json) {
    const auto is_report = [](const auto& item) { return item.key().starts_with("report"); };
    const auto items = json.items();
    add(std::any_of(items.begin(), items.end(), is_report) ? "" : "report.", json);
  }

  [[nodiscard]] const std::map<std::string, const Json*>& all() const { return values_; }

  [[nodiscard]] const Json& at(const std::string& path) const {
    static const Json absent;
    const auto found = values_.find(path);
    return found == values_.end() ? absent : *found->second;
  }

  [[nodiscard]] Figure number(const std::string& path, double factor = 1) const {
    const Json& value = at(path);
    if (value.is_null()) return std::nullopt;
    if (!value.is_number() || value < 0) throw Error("{} is not a number of 0 or more", path);
    return value.get<double>() * factor;
  }

  [[nodiscard]] std::optional<int> count(const std::string& path) const {
    constexpr double kLargest = 1e9;
    const double value = number(path).value_or(0);
    return value >= 1 && value <= kLargest ? std::optional(static_cast<int>(value)) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> text(const std::string& path) const {
    if (!at(path).is_string()) return std::nullopt;
    return std::string(trim(at(path).get<std::string>()));
  }

  [[nodiscard]] Figure ms(const std::string& target, const std::string& statistic) const {
    const std::string latency = fmt::format("report.{}.latency.", target);
    if (text(latency + "unit").value_or("s") != "s") throw Error("{}unit is not 's'", latency);
    return number(latency + statistic, to_ms(Seconds(1)));
  }

 private:
  void add(const std::string& prefix, const Json& object) {
    for (const auto& [key, value] : object.items()) {
      if (value.is_object()) {
        add(prefix + key + ".", value);
      } else {
        values_[prefix + key] = &value;
      }
    }
  }

  std::map<std::string, const Json*> values_;
};

template <typename Value>
std::optional<Value> either(const std::optional<Value>& one, const std::optional<Value>& other) {
  return one ? one : other;
}

// A part of the report that holds whole steps.
struct Target {
  const char* name;
  const char* task;  // mlrace's word for such a step.
  bool has_prefill = false;
};

constexpr auto kTargets = std::to_array<Target>({{"forward", "forward"},
                                                 {"generate", "generate", true},
                                                 {"decode", "generate", true},
                                                 {"train", "train"},
                                                 {"call", "text-to-image"}});

const Target& target_in(const Values& values) {
  for (const Target& target : kTargets) {
    if (values.ms(target.name, "mean") ||
        values.number(fmt::format("report.{}.memory.max_ram", target.name))) {
      return target;
    }
  }
  throw Error("it is JSON, but neither mlrace's results nor a report of optimum-benchmark");
}

std::string stack_in(const Values& values) {
  std::string backend = values.text("config.backend.name").value_or("imported");
  if (backend == "llama_cpp") return "llama.cpp";
  if (backend != "pytorch") return backend;
  return values.at("config.backend.torch_compile") == true ? "torch-compile" : "torch";
}

std::string precision_in(const Values& values) {
  if (const auto scheme = values.text("config.backend.quantization_scheme")) return *scheme;
  const bool is_mixed = values.at("config.backend.autocast_enabled") == true;
  const auto type =
      values.text(is_mixed ? "config.backend.autocast_dtype" : "config.backend.torch_dtype");
  const StringMap names{{"float32", "fp32"}, {"float16", "fp16"}, {"bfloat16", "bf16"}};
  const auto found = names.find(type.value_or(""));
  if (found == names.end()) return is_mixed ? "mixed" : "unknown";
  return (is_mixed ? "mixed-" : "") + found->second;
}

Case case_in(const Values& values, const Target& target, ImportHints hints) {
  const auto scenario = [&](const std::string& path) {
    return values.count("config.scenario." + path);
  };
  hints.model = either(hints.model, values.text("config.backend.model"));
  hints.task = hints.task.value_or(Task::named(target.task));
  hints.precision = hints.precision.value_or(Precision::named(precision_in(values)));
  if (const auto device = values.text("config.backend.device"); device && !hints.device) {
    hints.device = Device::named(*device);
  }
  hints.seq = either(hints.seq, either(scenario("input_shapes.sequence_length"),
                                       scenario("dataset_shapes.sequence_length")));
  hints.batch =
      either(hints.batch, either(scenario("input_shapes.batch_size"),
                                 scenario("training_arguments.per_device_train_batch_size")));
  if (!hints.batch) {
    // A report alone tells the batch only as the samples that go through in one step's time.
    const std::string source = target.has_prefill ? "prefill" : target.name;
    const double rate = values.number("report." + source + ".throughput.value").value_or(0);
    const double samples =
        rate * Seconds(Milliseconds(values.ms(source, "mean").value_or(0))).count();
    if (samples < 0.5 || samples > 1e9)
      throw Error("it does not tell the batch size; pass --batch, or import benchmark.json");
    hints.batch = static_cast<int>(std::lround(samples));
  }
  Case spec = hinted_case(hints);
  spec.threads = values.count("config.backend.intra_op_num_threads").value_or(0);
  if (target.has_prefill) spec.new_tokens = scenario("generate_kwargs.max_new_tokens");
  return spec;
}

std::vector<Sample> listed_samples(const Values& values, const std::string& target) {
  constexpr double kLongest = 1e9;
  std::vector<Sample> samples;
  for (const Json& seconds : values.at("report." + target + ".latency.values")) {
    if (!seconds.is_number() || seconds < 0 || seconds > kLongest) {
      throw Error("report.{}.latency.values holds {}", target, shorten(dump_json(seconds), 40));
    }
    const auto wall = std::chrono::round<std::chrono::nanoseconds>(Seconds(seconds.get<double>()));
    samples.push_back({.launch = 1, .call = {wall}});
  }
  return samples;
}

// Early releases timed only the two parts of a generation: in the same calls, or else the first by
// itself, whose mean they took away from each whole call.
std::vector<Sample> samples_in(const Values& values, const std::string& target) {
  std::vector<Sample> samples = listed_samples(values, target);
  if (target != "decode") return samples;
  const std::vector<Sample> prefills = listed_samples(values, "prefill");
  const Figure mean_prefill = values.ms("prefill", "mean");
  if (!mean_prefill) return {};
  for (std::size_t index = 0; index < samples.size(); ++index) {
    samples[index].call.wall += prefills.size() == samples.size()
                                    ? prefills[index].call.wall
                                    : std::chrono::round<std::chrono::nanoseconds>(
                                          Milliseconds(std::min(*mean_prefill, 1e12)));
  }
  return samples;
}

std::vector<double> sorted_ms(const std::vector<Sample>& samples) {
  std::vector<double> sorted;
  sorted.reserve(samples.size());
  for (const Sample& sample : samples) sorted.push_back(to_ms(sample.call.wall));
  std::ranges::sort(sorted);
  return sorted;
}

// Never the mean, which one slow call can move far from it.
Figure median_in(const Values& values, const std::string& target) {
  if (const Figure given = values.ms(target, "p50")) return given;
  const std::vector<double> times = sorted_ms(listed_samples(values, target));
  return times.empty() ? Figure() : stats::median(times);
}

Figure sum_of(const Figure& one, const Figure& other) {
  return one && other ? Figure(*one + *other) : std::nullopt;
}

// The report's rate is at the mean time, and mlrace's is at the median.
Figure decode_rate_in(const Values& values) {
  const Figure rate = values.number("report.decode.throughput.value");
  const Figure mean = values.ms("decode", "mean");
  const Figure median = median_in(values, "decode");
  return rate && mean && median > 0 ? Figure(*rate * *mean / median.value_or(1)) : rate;
}

// A container hides its processes from the driver, and the report then has a 0.
Figure memory_in(const Values& values, const std::string& target, const std::string& kind) {
  const std::string memory = fmt::format("report.{}.memory.", target);
  if (values.text(memory + "unit").value_or("MB") != "MB")
    throw Error("{}unit is not 'MB'", memory);
  const Figure mib = values.number(memory + kind, kMibAMegabyte);
  return mib > 0 ? mib : std::nullopt;
}

Latency latency_in(const Values& values, const std::string& target,
                   const std::vector<Sample>& samples) {
  const std::vector<double> sorted = sorted_ms(samples);
  Latency latency{.median = median_in(values, target),
                  .mean = values.ms(target, "mean"),
                  .stdev = values.ms(target, "stdev")};
  if (target == "decode") {
    latency = {.median = sorted.empty() ? sum_of(median_in(values, "prefill"), latency.median)
                                        : stats::median(sorted),
               .mean = sum_of(values.ms("prefill", "mean"), latency.mean)};
  }
  if (sorted.empty()) return latency;
  latency.p95 = stats::supported_quantile(sorted, 0.95);
  latency.p99 = stats::supported_quantile(sorted, 0.99);
  if (const auto interval = stats::median_interval(sorted)) {
    latency.low = interval->low;
    latency.high = interval->high;
  }
  return latency;
}

StringMap versions_in(const Values& values) {
  constexpr std::string_view kPrefix = "config.environment.";
  constexpr std::string_view kSuffix = "_version";
  StringMap versions;
  for (const auto& [path, value] : values.all()) {
    if (!path.starts_with(kPrefix) || !path.ends_with(kSuffix) || !value->is_string()) continue;
    versions[path.substr(kPrefix.size(), path.size() - kPrefix.size() - kSuffix.size())] = *value;
  }
  if (const auto version = values.text("config.backend.version")) {
    const std::string backend = values.text("config.backend.name").value_or("backend");
    versions[backend == "pytorch" ? "torch" : backend] = *version;
  }
  return versions;
}

Machine machine_in(const Values& values) {
  const std::string environment = "config.environment.";
  Machine machine{.os = values.text(environment + "platform").value_or(""),
                  .architecture = values.text(environment + "machine").value_or(""),
                  .cpu = values.text(environment + "cpu").value_or(""),
                  .logical_cpus = values.count(environment + "cpu_count").value_or(0),
                  .memory_mib = static_cast<Bytes>(
                      values.count(environment + "cpu_ram_mb").value_or(0) * kMibAMegabyte)};
  for (const Json& name : values.at(environment + "gpu")) {
    if (name.is_string()) machine.gpus.push_back({name});
  }
  // Whatever its name says, every release gives this in bytes, for all the cards together.
  const double bytes = std::min(values.number(environment + "gpu_vram_mb").value_or(0), 1e18);
  const auto is_like_the_first = [&](const Gpu& gpu) {
    return gpu.name == machine.gpus.front().name;
  };
  if (std::ranges::all_of(machine.gpus, is_like_the_first)) {
    for (Gpu& gpu : machine.gpus)
      gpu.memory_mib = static_cast<Bytes>(bytes) / machine.gpus.size() / kMiB;
  }
  return machine;
}

}  // namespace

Run read_optimum_report(const Json& json, const ImportHints& hints) {
  const Values values(json);
  const Target& steps = target_in(values);
  const std::string target = steps.name;
  if (hints.unit || hints.decimal) throw Error("--unit and --decimal are for a CSV; drop them");
  const std::string stack = hints.stack.value_or(stack_in(values));

  std::vector<Sample> samples = samples_in(values, target);
  const Result result{.name = stack,
                      .stack = stack,
                      .steps = samples.size(),
                      .latency_ms = latency_in(values, target, samples),
                      .cold = {either(values.ms("load_model", "mean"), values.ms("load", "mean")),
                               values.ms("first_" + target, "mean")},
                      .peak_rss_mib = memory_in(values, target, "max_ram"),
                      .versions = versions_in(values),
                      .generated = {median_in(values, "prefill"), decode_rate_in(values)},
                      .card = {memory_in(values, target, "max_process_vram")}};

  Run run = foreign_run("optimum-benchmark");
  run.machine = machine_in(values);
  add_lone_result(run, case_in(values, steps, hints), result);
  if (!samples.empty()) run.samples[0][stack] = std::move(samples);
  return run;
}

}  // namespace mlrace
