#include "plan/legacy.hpp"

#include <array>

#include "tasks/run_options.hpp"

namespace mlrace {
namespace {

Options shared_options(const Options& flags, const PlanFile& study) {
  constexpr int kCallsARepeat = 3;
  constexpr int kDefaultRepeats = 30;
  constexpr int kMostRepeats = 1'000'000;
  Options options;
  options.models = split(flags.text(legacy_option::kModels).value_or("all"), ' ');
  if (options.models == Strings{"all"}) options.models = study.options.models;
  if (options.models.empty()) throw InputError("--models is empty; name some, or write all");
  const auto repeats =
      flags.integer(legacy_option::kAverageOver, 1, kMostRepeats).value_or(kDefaultRepeats);
  options.set(option::kProtocol, {std::string(name_of(Protocol::classic))});
  options.set(option::kRepeats, {std::to_string(kCallsARepeat * repeats)});
  options.set(option::kBatch, study.options.all(option::kBatch));
  options.set(option::kSeq, study.options.all(option::kSeq));
  return options.with(flags);
}

Options for_torch(const Options& flags, Options options) {
  options.set(option::kStack, {flags.has(legacy_option::kTorchscript) ? "torch-script" : "torch"});
  if (flags.has(legacy_option::kTorchCuda)) options.set(option::kDevice, {"cuda"});
  if (flags.has(legacy_option::kFp16)) options.set(option::kPrecision, {"fp16"});
  // TorchScript optimises on its second call.
  if (flags.has(legacy_option::kTorchscript)) options.set(option::kWarmup, {"3"});
  return options;
}

Options for_tensorflow(const Options& flags, Options options) {
  options.set(option::kStack, {flags.has(legacy_option::kXla) ? "tf-autocluster" : "tf"});
  if (flags.has(legacy_option::kAmp)) options.set(option::kPrecision, {"mixed-fp16"});
  if (flags.has(legacy_option::kKerasPredict)) options.set(option::kApi, {"high"});
  return options;
}

}  // namespace

std::vector<OptionSpec> legacy_options() {
  using namespace legacy_option;
  return {kModels, kTorch, kTorchCuda,    kTorchscript, kFp16,      kTensorflow,
          kXla,    kAmp,   kKerasPredict, kAverageOver, kSaveToCsv, kCsvFilename};
}

LegacyPlan plan_legacy(const Options& flags, const PlanFile& study) {
  using namespace legacy_option;
  LegacyPlan plan;
  const auto is_asked_for = [&](const OptionSpec& flag, const std::vector<OptionSpec>& dependants) {
    for (const OptionSpec& dependant : dependants) {
      if (!flags.has(flag) && flags.has(dependant)) {
        plan.idle_flags.push_back(
            fmt::format("--{} does nothing without --{}", dependant.name, flag.name));
      }
    }
    return flags.has(flag);
  };
  const Options shared = shared_options(flags, study);
  if (is_asked_for(kTorch, {kTorchCuda, kTorchscript, kFp16})) {
    plan.runs.push_back({"torch", for_torch(flags, shared)});
  }
  if (is_asked_for(kTensorflow, {kXla, kAmp, kKerasPredict})) {
    plan.runs.push_back({"tensorflow", for_tensorflow(flags, shared)});
  }
  is_asked_for(kSaveToCsv, {kCsvFilename});
  if (plan.runs.empty()) throw InputError("there is nothing to time; add --torch or --tensorflow");
  return plan;
}

}  // namespace mlrace
