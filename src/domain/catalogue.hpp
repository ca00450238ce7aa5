#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "domain/case.hpp"
#include "domain/explanation.hpp"
#include "domain/signature.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace mlrace {

/// A set of Python packages that mlrace can install.
struct Environment {
  std::string name;
  Strings packages;
  Strings companions;    ///< Installed too, but under --pin at whichever versions fit.
  Strings excludes;      ///< Dependencies that mlrace has no use for.
  std::string python;    ///< The versions that it needs, if not the usual ones.
  Strings modules;       ///< What the user's own Python must have to stand in for it.
  std::string size;      ///< Roughly, on disk, for telling the user.
  std::string replaces;  ///< The Environment in whose place it runs `model_types`, if any.
  Strings model_types;
  std::string unpatched;  ///< The release in it that has known security holes, if any.
  /// What a GPU needs besides, by the major version of CUDA that it is built for.
  std::map<int, Strings> cuda;
  std::string variant;  ///< Such as "for CUDA 13", once those packages are among the companions.
  /// For a package that is compiled here: a CMake file to run within its build.
  std::string build_hook;
  std::string on_gpu;  ///< The Environment that takes its place in a run on a GPU, if any.
  Strings cmake;       ///< Further definitions for that build, each as NAME=VALUE.
};

/// What a job needs of Python.
struct PythonNeeds {
  std::string environment;  ///< The Environment that mlrace would use.
  Strings modules;          ///< What the user's own Python must have instead.
};

/// Something other than the checkpoint and the stack's options that can change an export.
enum class ExportInput { task, precision, device, processor, runtime, texts };

constexpr auto names_of(ExportInput /*tag*/) {
  using enum ExportInput;
  return std::to_array<EnumName<ExportInput>>({{task, "task"},
                                               {precision, "precision"},
                                               {device, "device"},
                                               {processor, "processor"},
                                               {runtime, "runtime"},
                                               {texts, "texts"}});
}

/// One step from a checkpoint towards the graph that a native runtime loads.
struct ExportStep {
  std::string op;  ///< The set-up request.
  std::string format;
  std::string file;  ///< What it writes.
  PythonNeeds needs;
  std::vector<ExportInput> depends_on;
  Strings depends_on_options;
  // With any other precision or task, the step is left out. An empty list stands for all.
  std::vector<Precision> only_in;
  std::vector<Task> only_for;
  /// In place of the case's, for a graph that a later step quantises.
  std::optional<Precision> writes;
};

/// A change that `tune` tries on a stack.
struct Variation {
  std::optional<Precision> precision;
  StringMap options;
};

/// A change that `tune` tries on a Python stack.
struct Technique {
  Variation variation;
  Strings without;  ///< The options that it puts back to their defaults.
  Strings when;     ///< What must all be true of the case, in the words of docs/catalogue.md.
  double cost = 1;  ///< Of compiling with it, in proportion to the stack's other techniques.
};

namespace fact {
constexpr const char* kTraining = "training";
constexpr const char* kInference = "inference";
constexpr const char* kPadding = "padding";
constexpr const char* kNoText = "no-text";
}  // namespace fact

/// What a Python stack offers to `tune` and `recipe`.
struct Recipes {
  std::vector<Task> tasks;            ///< Those for which its worker writes one.
  std::vector<Technique> techniques;  ///< On a stack that compiles, in the order to try them.
  bool is_default = false;            ///< Whether it is searched when the user names no stack.
};

/// A C++ worker. Paths are within the folder of its first needed module.
struct NativeWorker {
  std::string executable;  ///< Empty if `source` is the worker, or the stack has an adapter.
  /// Compiled on first use. Beside an `executable`, it is a library which that one loads.
  std::string source;
  Strings includes;
  Strings links;          ///< Libraries beside `library`.
  std::string library;    ///< The start of its path; a version may follow.
  Strings gpu_folders;    ///< Of the libraries that it loads for a GPU.
  Strings reads;          ///< The formats of graph file.
  std::string extension;  ///< Of the user's exports that may enter a race beside a checkpoint.
  std::vector<ExportStep> steps;
  bool shows_modules = false;  ///< Whether `watch` works on its graph as that is.
  Strings ships;  ///< The starts of the paths that a bundle holds, if it can be in one.
  /// Or else the package, too large to copy, whose libraries its bundles need. Only such a bundle
  /// runs on a GPU.
  std::optional<std::string> ships_without;
  std::vector<Variation> starts;       ///< What `tune` races first.
  std::vector<Variation> data_starts;  ///< Further ones, which need the user's data.
  /// What it tries in turn on a start that loses too much quality.
  std::vector<Variation> fallbacks;
  std::vector<Variation> tweaks;          ///< What it then tries on the leader.
  std::vector<Variation> decoder_tweaks;  ///< The same, for a task that takes a prompt.
};

/// How a server is started and spoken to. Its texts may hold the placeholders of docs/catalogue.md.
struct Server {
  std::string program;      ///< Empty for the user's own, at a URL.
  std::string environment;  ///< That holds the program, if not the stack's.
  std::string conda;  ///< Or else the package of conda-forge that does, as NAME=VERSION=BUILD.
  Strings arguments;
  std::optional<Strings> for_embeddings;  ///< Further arguments. Empty if it serves none.
  bool scores = false;                    ///< Whether it reranks and classifies.
  StringMap variables;
  StringMap files;      ///< What is written into its folder first.
  std::string ready;    ///< The path that answers 200 once it is up.
  Strings prepare;      ///< The arguments with which the program is then run once more.
  std::string model;    ///< Its name in requests.
  std::string forcing;  ///< The fields of a request that keep it from stopping early, as JSON.
  std::string greedy;   ///< Those of every request for text, which undo the model's own settings.
  bool chats = true;    ///< Whether it applies the model's chat template when asked to.
  StringMap dtypes;     ///< Its words for the precisions.
};

/// What a stack compiles, and when.
struct Compilation {
  bool compiles = false;       ///< Whether its first call does.
  bool needs_buckets = false;  ///< Whether it compiles anew for each shape.
  /// The options that spare it that, where the batches differ in shape.
  StringMap for_mixed_shapes;
  StringMap any_shape;  ///< The options under which it needs no buckets after all.
  StringMap autotunes;  ///< The options under which its first call picks kernels by timing them.
};

/// How a stack's export gets to int8.
struct Quantization {
  /// The options, with their values, under which it learns from examples.
  std::map<std::string, Strings> calibrates;
  /// The values of its option `int8` under which one scale serves all the rows of a batch.
  Strings mixes_rows;
  /// The options that need one of these instruction sets, unless they are at their default.
  std::map<std::string, Strings> instructions;
};

/// The models that a stack has.
struct Coverage {
  Strings model_types;                 ///< The architectures; empty if not known beforehand.
  std::vector<Family> generates_with;  ///< Empty for all that generate.
  bool decodes = false;                ///< Whether it runs a whole model that generates its answer.
  Strings has_heads_of;  ///< The only model types that it runs whole; empty for all that it has.
};

/// A framework in one execution mode, or a server.
struct Stack {
  std::string name;
  std::string description;
  Strings aliases;
  std::string adapter;
  std::string mode;
  std::optional<PythonNeeds> needs;  ///< Empty for the user's own code.
  std::optional<NativeWorker> native;
  std::vector<Task> tasks;
  std::vector<Precision> precisions;
  StringMap precision_aliases;  ///< Its maker's names for some of those.
  std::vector<Api> apis;
  Coverage coverage;
  std::map<std::string, Strings> options;  ///< For `--set`. One without values takes any.
  std::vector<Task> default_for;           ///< The tasks in which it races without being named.
  std::vector<Task> default_on_gpu;        ///< Further such tasks, on a GPU alone.
  std::vector<DeviceType> devices;
  StringMap approximations;  ///< By model type or device, how its library departs from fp32.
  StringMap unoptimized;     ///< The options with which it runs a graph file as it is written.
  Compilation compilation;
  Quantization quantization;
  std::optional<Server> server;
  bool has_profiler = false;
  std::map<Cause, StringMap> remedies;  ///< The options that `explain` tries against each.
  Recipes recipes;
};

/// The stacks, environments, presets and suites that come with mlrace. See docs/catalogue.md.
struct Catalogue {
  static constexpr std::string_view kScript = "script";
  static constexpr std::string_view kProgram = "program";
  static constexpr std::string_view kUrl = "url";
  static constexpr std::string_view kBundle = "bundle";
  static constexpr std::string_view kReference = "torch";
  static constexpr std::string_view kAll = "all";  ///< In --stack, every stack that suits the run.

  std::vector<Stack> stacks;
  std::map<std::string, Environment> environments;
  Strings presets;
  std::map<std::string, std::string> preset_origins;  ///< The Hub ids of the trained models.
  std::map<std::string, Path> suites;

  /// The stack with this name or alias, in any letter case. Throws InputError.
  [[nodiscard]] const Stack& stack(std::string_view name) const;
  [[nodiscard]] PythonNeeds needs_of(const std::string& environment) const {
    return {environment, environments.at(environment).modules};
  }
  /// `needs`, or those of an older environment where the usual one has lost the architecture.
  [[nodiscard]] PythonNeeds for_model(const PythonNeeds& needs,
                                      const std::string& model_type) const;
};

}  // namespace mlrace
