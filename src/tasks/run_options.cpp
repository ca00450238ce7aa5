#include "tasks/run_options.hpp"

#include <map>
#include <utility>

#include "domain/task.hpp"
#include "tasks/table.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {
namespace {

OptionSpec task_option_with_choices() {
  static const std::string help = fmt::format(
      "A step is {} (default: {})", enumerate(names_of_all(all_tasks()), "or"), Task().name());
  return option::kTask.described_as(option::kTask.placeholder, option::kTask.group, help);
}

}  // namespace

std::vector<OptionSpec> task_options() {
  std::vector<OptionSpec> options;
  for (const TaskDefinition* task : task_definitions()) {
    for (const TaskParameter& parameter : task->traits().parameters)
      options.push_back(option_for(parameter));
  }
  std::ranges::sort(options, {}, &OptionSpec::name);
  options.erase(std::unique(options.begin(), options.end()), options.end());
  return options;
}

std::vector<OptionSpec> run_options() {
  using namespace option;
  std::vector<OptionSpec> options{kPlan, kSuite,  kScale, kStack, kSet,
                                  kPin,  kPython, kBatch, kSeq,   task_option_with_choices()};
  for (const OptionSpec& parameter : task_options()) options.push_back(parameter);
  options.insert(options.end(), {kApi, kPrecision, kMaxError, kDevice, kThreads, kReplicas});
  options.insert(options.end(), {kRate, kConcurrency, kSlo, kSharedPrefix, kEndpoint, kWindow});
  options.insert(options.end(),
                 {kData, kTextColumn, kLabelColumn, kLimit, kMetric, kPrompt, kMaxDrop});
  options.insert(options.end(), {kWeights, kLayers, kImageSize, kOverride, kInputs, kChat, kFeed,
                                 kSeed, kTrustRemoteCode});
  options.insert(options.end(), {kTie, kBudget, kRounds, kLaunches, kOverlap, kTimeout,
                                 kMemoryLimit, kProtocol, kWarmup, kRepeats});
  options.insert(options.end(), {kBaseline, kFailIfSlower, kFailIfLarger, kPrice, kTag});
  options.insert(options.end(), {kOn, kPartition, kGpus, kTime, kJobs, kSbatch, kNodeCuda});
  return options;
}

Slo slo_in(const Options& options) {
  const std::map<std::string, std::optional<Seconds> Slo::*> limits{
      {"latency", &Slo::latency}, {"tpot", &Slo::tpot}, {"ttft", &Slo::ttft}};
  Slo slo;
  for (const std::string& item : split(join(options.all(option::kSlo), ","), ',')) {
    const Strings parts = split(lowercase(item), '=');
    // A bare 500 would be seconds, where nearly everyone means milliseconds.
    const bool has_unit =
        parts.size() == 2 && parts.back().find_first_of("smh") != std::string::npos;
    const auto time = has_unit ? parse_duration(parts.back()) : std::nullopt;
    if (!time || *time <= Seconds(0) || !limits.contains(parts.front())) {
      throw InputError(
          "--slo cannot be '{}'; give ttft, tpot or latency with a unit, as in "
          "ttft=500ms,tpot=50ms",
          item);
    }
    if (std::exchange(slo.*limits.at(parts.front()), time))
      throw InputError("--slo gives {} twice; keep one", parts.front());
  }
  return slo;
}

StringMap tags_in(const Options& options) {
  StringMap tags;
  for (const std::string& item : options.all(option::kTag)) {
    const std::size_t equals = item.find('=');
    const std::string key(trim(std::string_view(item).substr(0, equals)));
    if (equals == std::string::npos || key.empty() || !is_utf8(item))
      throw InputError("--tag cannot be '{}'; give KEY=VALUE, as in branch=main", item);
    tags[key] = trim(std::string_view(item).substr(equals + 1));
  }
  return tags;
}

}  // namespace mlrace
