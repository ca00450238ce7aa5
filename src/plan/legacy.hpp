#pragma once

#include <span>
#include <string>
#include <vector>

#include "plan/plan_file.hpp"

namespace mlrace {

/// The flags of Hugging Face's benchmark script of 2019.
namespace legacy_option {

constexpr OptionSpec kModels{"models", "\"NAME ...\"", "Options",
                             "Models, separated by spaces (default: all)"};
constexpr OptionSpec kTorch{"torch", "", "Options", "Time PyTorch"};
constexpr OptionSpec kTorchCuda{"torch_cuda", "", "Options", "PyTorch on the GPU"};
constexpr OptionSpec kTorchscript{"torchscript", "", "Options", "PyTorch traced by TorchScript"};
constexpr OptionSpec kFp16{"fp16", "", "Options", "PyTorch in half precision"};
constexpr OptionSpec kTensorflow{"tensorflow", "", "Options", "Time TensorFlow, as a tf.function"};
constexpr OptionSpec kXla{"xla", "", "Options", "TensorFlow with XLA's auto-clustering"};
constexpr OptionSpec kAmp{"amp", "", "Options", "TensorFlow in mixed precision"};
constexpr OptionSpec kKerasPredict{"keras_predict", "", "Options",
                                   "TensorFlow through Keras's predict"};
constexpr OptionSpec kAverageOver{"average_over", "N", "Options",
                                  "Repeats of three calls to average (default: 30)"};
constexpr OptionSpec kSaveToCsv{"save_to_csv", "", "Options", "Write the times as a CSV"};
constexpr OptionSpec kCsvFilename{"csv_filename", "FILE", "Options",
                                  "Its name (default: results_TIME.csv)"};

}  // namespace legacy_option

/// All of them, in the order of the help.
std::vector<OptionSpec> legacy_options();

/// One framework's part of such an invocation.
struct LegacyRun {
  std::string framework;
  Options options;
};

/// What one invocation of that script comes to.
struct LegacyPlan {
  std::vector<LegacyRun> runs;  ///< In the script's order: PyTorch, then TensorFlow.
  Strings idle_flags;           ///< Those of a framework that was not asked for.
};

/// The runs that the flags stand for. `study` gives the models and the grid. Throws InputError.
LegacyPlan plan_legacy(const Options& flags, const PlanFile& study);

}  // namespace mlrace
