#include "plan/cases.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "domain/graph_file.hpp"
#include "plan/run_options.hpp"

namespace mlrace {
namespace {

constexpr int kMostExtent = 1 << 24;
constexpr std::size_t kMostCases = 100'000;
constexpr int kDefaultNewTokens = 32;
constexpr int kDefaultRank = 4;
constexpr int kMostRank = 4096;
constexpr int kMostReplicas = 16;

std::string plan_device(const Options& options) {
  constexpr std::string_view kNumbered = "cuda:";
  std::string device = lowercase(trim(options.text(option::kDevice).value_or("cpu")));
  if (device == "gpu") return "cuda";
  if (device.starts_with(kNumbered)) {
    const auto index = parse_integer(device.substr(kNumbered.size()));
    if (index && *index >= 0) return fmt::format("{}{}", kNumbered, *index);
  }
  if (device == "cpu" || device == "cuda") return device;
  return options.reading(option::kDevice, [&]() -> std::string {
    throw InputError("--device cannot be '{}'; give cpu, cuda, or a card such as cuda:1", device);
  });
}

// A GGUF file can do nothing but generate.
Options with_task(Options options) {
  const auto is_gguf = [](const std::string& name) { return graph_format(name) == "gguf"; };
  if (!options.has(option::kTask) && !options.models.empty() &&
      std::ranges::all_of(options.models, is_gguf)) {
    options.set(option::kTask, {"generate"});
  }
  return options;
}

// Makes of each case one for each of the values. The axis that is swept last varies fastest.
template <typename Member, typename Values>
void sweep(std::vector<Case>& cases, Member Case::* axis, const Values& values,
           std::size_t earlier) {
  if (earlier + cases.size() * values.size() > kMostCases) {
    throw InputError("that makes {} cases or more, and a run takes at most {}; split it",
                     earlier + cases.size() * values.size(), kMostCases);
  }
  std::vector<Case> swept;
  swept.reserve(cases.size() * values.size());
  for (const Case& spec : cases) {
    for (const auto& value : values) swept.emplace_back(spec).*axis = value;
  }
  cases = std::move(swept);
}

void check_replicas(const Case& spec) {
  if (spec.replicas == 1) return;
  if (!spec.trains()) throw InputError("--replicas needs --task train or --task lora");
  if (spec.api == "high") throw InputError("--replicas does not go with --api high; drop one");
  if (spec.batch % spec.replicas != 0) {
    throw InputError("{} replicas cannot share a batch of {}; give a multiple of {}", spec.replicas,
                     spec.batch, spec.replicas);
  }
  if (spec.threads > 0 && spec.threads < spec.replicas) {
    throw InputError("{} replicas need a thread each, and there {} only {}", spec.replicas,
                     spec.threads == 1 ? "is" : "are", spec.threads);
  }
}

}  // namespace

bool seeks_largest_batch(const Options& options) {
  return lowercase(trim(join(options.all(option::kBatch), ","))) == "max";
}

Case plan_step(const Options& given, const Stack& most_general) {
  const Options options = with_task(given);
  Case spec{.task = options.choice(option::kTask, most_general.tasks).value_or("forward"),
            .device = plan_device(options),
            .api = options.choice(option::kApi, most_general.apis).value_or("low")};
  const auto for_task = [&](std::string_view task, const OptionSpec& flag, int most,
                            int otherwise) -> std::optional<int> {
    if (spec.task == task) return options.integer(flag, 1, most).value_or(otherwise);
    if (options.has(flag)) throw InputError("--{} needs --task {}", flag.name, task);
    return std::nullopt;
  };
  spec.new_tokens = for_task("generate", option::kNewTokens, kMostExtent, kDefaultNewTokens);
  spec.rank = for_task("lora", option::kRank, kMostRank, kDefaultRank);
  if (spec.api == "high" && spec.task == "generate") {
    throw InputError("--task generate times each library's high-level call already; drop --api");
  }
  return spec;
}

void add_cases(std::vector<Case>& cases, const Case& step, const Options& options,
               const Stack& most_general, CpuCount cpus) {
  std::vector<std::optional<std::string>> names;
  for (const std::string& name : options.models) {
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  if (names.empty()) names.emplace_back();
  const auto replicas = options.counts(option::kReplicas, kMostReplicas, 1);
  const int least_batch = std::reduce(replicas.begin(), replicas.end(), 1, std::lcm<int, int>);
  const int threads = cpus.threads_for(std::ranges::max(replicas));

  const std::size_t earlier = cases.size();
  std::vector<Case> own{step};
  sweep(own, &Case::model, names, earlier);
  sweep(own, &Case::precision, options.choices(option::kPrecision, most_general.precisions),
        earlier);
  sweep(own, &Case::threads, options.counts(option::kThreads, cpus.most_threads, threads), earlier);
  sweep(own, &Case::replicas, replicas, earlier);
  sweep(own, &Case::batch,
        seeks_largest_batch(options) ? std::vector{least_batch}
                                     : options.counts(option::kBatch, kMostExtent, least_batch),
        earlier);
  sweep(own, &Case::seq, options.counts(option::kSeq, kMostExtent, kDefaultSeq), earlier);
  for (const Case& spec : own) {
    options.reading(option::kReplicas, [&] { check_replicas(spec); });
    // A flag can make two workloads the same.
    const auto is_repeat = [&](const Case& other) {
      return other.batch == spec.batch && other.seq == spec.seq &&
             differ_only_in_shape(spec, other);
    };
    if (std::ranges::none_of(std::span(cases).first(earlier), is_repeat)) cases.push_back(spec);
  }
}

}  // namespace mlrace
