#include "plan/cases.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "tasks/run_options.hpp"
#include "tasks/table.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {
namespace {

constexpr int kMostExtent = 1 << 24;
constexpr std::size_t kMostCases = 100'000;

constexpr int kMostReplicas = 16;

// Sets the parameters of the case's own task, and refuses those of any other.
void plan_task_parameters(Case& spec, const Options& options) {
  for (const TaskDefinition* task : task_definitions()) {
    const TaskTraits& traits = task->traits();
    for (const TaskParameter& parameter : traits.parameters) {
      const OptionSpec flag = option_for(parameter);
      if (traits.id == spec.task) {
        spec.*parameter.member =
            options.integer(flag, 1, parameter.most).value_or(parameter.default_value);
      } else if (options.has(flag) && std::ranges::count(traits_of(spec.task).parameters, flag.name,
                                                         &TaskParameter::flag) == 0) {
        throw InputError("--{} needs --task {}", flag.name, traits.id.name());
      }
    }
  }
}

std::vector<Precision> plan_precisions(const Options& options) {
  std::vector<Precision> precisions;
  Strings names = names_of_all(selectable_precisions());
  names.emplace_back(name_of(Precision::any));
  for (const std::string& name : options.choices(option::kPrecision, names)) {
    precisions.push_back(Precision::named(name));
  }
  return precisions;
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
  if (!traits_of(spec.task).changes_weights) {
    const auto trains = [](const TaskDefinition& task) { return task.traits().changes_weights; };
    throw InputError("--replicas needs --task {}", tasks_for_which(trains));
  }
  if (spec.api == Api::high) throw InputError("--replicas does not go with --api high; drop one");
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

Device plan_device(const Options& options) {
  const std::string name = lowercase(trim(options.text(option::kDevice).value_or("cpu")));
  Device device = name == "gpu" ? Device{DeviceType::cuda} : Device::named(name);
  if (device == Device{DeviceType::cpu} || device.type == DeviceType::cuda) return device;
  return options.reading(option::kDevice, [&]() -> Device {
    throw InputError("--device cannot be '{}'; give cpu, cuda, or a card such as cuda:1", name);
  });
}

bool seeks_largest_batch(const Options& options) {
  return lowercase(trim(join(options.all(option::kBatch), ","))) == "max";
}

Case plan_step(const Options& options, const Task& default_task) {
  Case spec{.task = options.choice(option::kTask, all_tasks()).value_or(default_task),
            .device = plan_device(options),
            .api = options.choice<Api>(option::kApi).value_or(Api::low)};
  plan_task_parameters(spec, options);

  if (spec.api == Api::high && !traits_of(spec.task).takes_api) {
    throw InputError("--task {} has no choice of APIs; drop --api", spec.task.name());
  }
  return spec;
}

void add_cases(std::vector<Case>& cases, const Case& step, const Options& options, CpuCount cpus) {
  std::vector<std::optional<std::string>> names;
  for (const std::string& name : options.models) {
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  if (names.empty()) names.emplace_back();
  const auto replicas = options.counts(option::kReplicas, kMostReplicas, 1);
  const int least_batch = std::reduce(replicas.begin(), replicas.end(), 1, std::lcm<int, int>);
  const int threads = cpus.threads_for(std::ranges::max(replicas));

  const std::size_t earlier = cases.size();
  std::vector<Case> own = definition_of(step.task).plan_steps(step, options);
  sweep(own, &Case::model, names, earlier);
  sweep(own, &Case::precision, plan_precisions(options), earlier);
  sweep(own, &Case::threads, options.counts(option::kThreads, cpus.most_threads, threads), earlier);
  sweep(own, &Case::replicas, replicas, earlier);
  sweep(own, &Case::batch,
        seeks_largest_batch(options) ? std::vector{least_batch}
                                     : options.counts(option::kBatch, kMostExtent, least_batch),
        earlier);
  if (options.has(option::kData) && !options.has(option::kSeq) &&
      traits_of(step.task).keeps_lengths) {
    for (Case& spec : own) spec.seq.reset();  // The examples keep their own lengths.
  } else {
    sweep(own, &Case::seq, options.counts(option::kSeq, kMostExtent, kDefaultSeq), earlier);
  }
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
