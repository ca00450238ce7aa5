#include "plan/legacy.hpp"

#include <array>

namespace mlrace {
namespace {

constexpr auto kLegacyOptions = std::to_array<OptionSpec>({
    {"models", "\"NAME ...\"", "Options", "Models, separated by spaces (default: all)"},
    {"torch", "", "Options", "Time PyTorch"},
    {"torch_cuda", "", "Options", "PyTorch on the GPU"},
    {"torchscript", "", "Options", "PyTorch traced by TorchScript"},
    {"fp16", "", "Options", "PyTorch in half precision"},
    {"tensorflow", "", "Options", "Time TensorFlow, as a tf.function"},
    {"xla", "", "Options", "TensorFlow with XLA's auto-clustering"},
    {"amp", "", "Options", "TensorFlow in mixed precision"},
    {"keras_predict", "", "Options", "TensorFlow through Keras's predict"},
    {"average_over", "N", "Options", "Repeats of three calls to average (default: 30)"},
    {"save_to_csv", "", "Options", "Write the times as a CSV"},
    {"csv_filename", "FILE", "Options", "Its name (default: results_TIME.csv)"},
});

Options shared_options(const Options& flags, const PlanFile& study) {
  constexpr int kCallsARepeat = 3;
  constexpr int kDefaultRepeats = 30;
  constexpr int kMostRepeats = 1'000'000;
  Options options;
  options.models = split(flags.text("models").value_or("all"), ' ');
  if (options.models == Strings{"all"}) options.models = study.options.models;
  if (options.models.empty()) throw InputError("--models is empty; name some, or write all");
  const auto repeats = flags.integer("average_over", 1, kMostRepeats).value_or(kDefaultRepeats);
  options.values = {{"protocol", {"classic"}},
                    {"repeats", {std::to_string(kCallsARepeat * repeats)}},
                    {"batch", study.options.all("batch")},
                    {"seq", study.options.all("seq")}};
  return options.with(flags);
}

Options for_torch(const Options& flags, Options options) {
  options.values["stack"] = {flags.has("torchscript") ? "torch-script" : "torch"};
  if (flags.has("torch_cuda")) options.values["device"] = {"cuda"};
  if (flags.has("fp16")) options.values["precision"] = {"fp16"};
  // TorchScript optimises on its second call.
  if (flags.has("torchscript")) options.values["warmup"] = {"3"};
  return options;
}

Options for_tensorflow(const Options& flags, Options options) {
  options.values["stack"] = {flags.has("xla") ? "tf-autocluster" : "tf"};
  if (flags.has("amp")) options.values["precision"] = {"mixed-fp16"};
  if (flags.has("keras_predict")) options.values["api"] = {"high"};
  return options;
}

}  // namespace

std::span<const OptionSpec> legacy_options() { return kLegacyOptions; }

LegacyPlan plan_legacy(const Options& flags, const PlanFile& study) {
  LegacyPlan plan;
  const auto is_asked_for = [&](const std::string& flag, const Strings& dependants) {
    for (const std::string& dependant : dependants) {
      if (!flags.has(flag) && flags.has(dependant)) {
        plan.idle_flags.push_back(fmt::format("--{} does nothing without --{}", dependant, flag));
      }
    }
    return flags.has(flag);
  };
  const Options shared = shared_options(flags, study);
  if (is_asked_for("torch", {"torch_cuda", "torchscript", "fp16"})) {
    plan.runs.push_back({"torch", for_torch(flags, shared)});
  }
  if (is_asked_for("tensorflow", {"xla", "amp", "keras_predict"})) {
    plan.runs.push_back({"tensorflow", for_tensorflow(flags, shared)});
  }
  is_asked_for("save_to_csv", {"csv_filename"});
  if (plan.runs.empty()) throw InputError("there is nothing to time; add --torch or --tensorflow");
  return plan;
}

}  // namespace mlrace
