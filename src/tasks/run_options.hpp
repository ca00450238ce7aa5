#pragma once

#include <vector>

#include "domain/serving.hpp"
#include "support/options.hpp"
#include "tasks/task_definition.hpp"

namespace mlrace {

/// The options of a run. Each is a flag, and but for the group "Plan" a key of a plan file.
namespace option {

constexpr OptionSpec kPlan{"plan", "FILE.toml", "Plan",
                           "Take these options from a file; flags narrow it"};
constexpr OptionSpec kSuite{"suite", "NAME", "Plan",
                            "A built-in plan: transformers-2019 or keras-2024"};
constexpr OptionSpec kScale{"scale", "full|small", "Plan",
                            "Use small for the plan's cut-down models and grid"};

constexpr OptionSpec kStack{
    "stack", "[NAME=]STACK,...", "Contenders",
    "Stacks, STACK@PRECISION, your own files or URLs, or all (default: those that can win)"};
constexpr OptionSpec kSet{"set", "NAME:KEY=VALUE", "Contenders",
                          "Set a contender's option; see mlrace stacks", Repeats::add};
constexpr OptionSpec kPin{"pin", "NAME:PACKAGE==VERSION", "Contenders",
                          "Give a contender another package version", Repeats::add};
constexpr OptionSpec kPython{"python", "[NAME:]PATH", "Contenders",
                             "Use this Python as it is, for one contender or all"};

constexpr OptionSpec kBatch{"batch", "N,...", "Cases",
                            "Batch sizes; 1..32 doubles, and max seeks the largest (default: 1)"};
constexpr OptionSpec kSeq{"seq", "N,...", "Cases",
                          "Sequence lengths; in generate, of the prompt (default: 128)"};
constexpr OptionSpec kTask{"task", "TASK", "Cases", "What a step is (default: forward)"};

constexpr OptionSpec kApi{"api", "low|high", "Cases",
                          "Use high to time Trainer, fit and predict (default: low)"};
constexpr OptionSpec kPrecision{
    "precision", "NAME,...", "Cases",
    "fp32 (default), bf16, int8, int4 and others; any races them together"};
constexpr OptionSpec kMaxError{"max-error", "ERROR", "Cases",
                               "To accept below fp32, as 0.05 or 5% (default: by precision)"};
constexpr OptionSpec kDevice{"device", "cpu|cuda[:N]", "Cases", "Where to run (default: cpu)"};
constexpr OptionSpec kThreads{"threads", "N,...", "Cases",
                              "Threads, and cores to hold them to (default: all cores)"};
constexpr OptionSpec kReplicas{"replicas", "N,...", "Cases",
                               "Replicas that share each batch in train and lora (default: 1)"};

constexpr OptionSpec kRate{"rate", "R,...|max", "Serving",
                           "Requests a second; max seeks the highest within --slo"};
constexpr OptionSpec kConcurrency{"concurrency", "N,...", "Serving",
                                  "Requests kept in flight, in place of a rate (default: 1)"};
constexpr OptionSpec kSlo{"slo", "LIMIT=TIME,...", "Serving",
                          "Limits on a request's ttft, tpot and latency, as in ttft=500ms"};
constexpr OptionSpec kSharedPrefix{"shared-prefix", "N", "Serving",
                                   "Tokens that all prompts begin with (default: 0)"};
constexpr OptionSpec kEndpoint{
    "endpoint", "NAME", "Serving",
    "completions, chat, embeddings, rerank or predict (default: by the model)"};
constexpr OptionSpec kWindow{"window", "TIME", "Serving",
                             "How long a server's turn under load is (default: 3s)"};

constexpr OptionSpec kData{
    "data", "PATH", "Data",
    "Your examples: a table, a folder of images or audio, or a Hub data set"};
constexpr OptionSpec kTextColumn{"text-column", "A[,B]", "Data",
                                 "The column of texts or files, or two for pairs (default: text)"};
constexpr OptionSpec kLabelColumn{"label-column", "C", "Data",
                                  "The column of right answers (default: label, if there is one)"};
constexpr OptionSpec kLimit{"limit", "N", "Data",
                            "Use a seeded sample of N examples (default: all)"};
constexpr OptionSpec kMetric{"metric", "FILE.py", "Data",
                             "Judge by this file's metric(outputs, labels)"};
constexpr OptionSpec kPrompt{"prompt", "NAME", "Data",
                             "Which of an embedder's saved prompts goes before each text"};
constexpr OptionSpec kMaxDrop{"max-drop", "PERCENT", "Data",
                              "The loss of quality to accept, in place of --max-error"};

constexpr OptionSpec kChat{"chat", "", "Model", "Put each prompt into the model's chat template"};
constexpr OptionSpec kWeights{"weights", "pretrained|random", "Model",
                              "Use random to seed the weights, not download them"};
constexpr OptionSpec kLayers{"layers", "N", "Model", "Keep only the first N layers"};
constexpr OptionSpec kImageSize{"image-size", "N", "Model",
                                "Height and width of an image (default: the config's, or 224)"};
constexpr OptionSpec kOverride{"override", "KEY=VALUE", "Model",
                               "Change a value of the model's config", Repeats::add};
constexpr OptionSpec kInputs{
    "inputs", "FILE", "Model",
    "Sample texts, one a line; or a graph file's tensors (default: seeded)"};
constexpr OptionSpec kFeed{"feed", "NAME[=SHAPE],...", "Model",
                           "The inputs of a graph file that does not tell them"};
constexpr OptionSpec kSeed{"seed", "N", "Model",
                           "Seed of the weights, tokens and turn order (default: 0)"};
constexpr OptionSpec kTrustRemoteCode{"trust-remote-code", "", "Model",
                                      "Run the model's own Python code"};

constexpr OptionSpec kTie{"tie", "PERCENT", "Timing", "A gap this small is a tie (default: 3%)"};
constexpr OptionSpec kBudget{"budget", "TIME", "Timing",
                             "Most time to spend timing a case (default: 25 calls each, or 30s)"};
constexpr OptionSpec kRounds{"rounds", "N", "Timing", "Most rounds in a case (default: 1000)"};
constexpr OptionSpec kLaunches{"launches", "N", "Timing",
                               "Most launches of a contender, to confirm a small gap (default: 8)"};
constexpr OptionSpec kOverlap{"overlap", "N", "Timing",
                              "Most workers that start at once (default: one for each core)"};
constexpr OptionSpec kTimeout{"timeout", "TIME", "Timing",
                              "Most time for one request (default: 10m; to a server, 1m)"};
constexpr OptionSpec kMemoryLimit{"memory-limit", "SIZE", "Timing",
                                  "Most memory for the workers (default: 90% of what is free)"};
constexpr OptionSpec kProtocol{"protocol", "race|classic", "Timing",
                               "Use classic to time one contender after another"};
constexpr OptionSpec kWarmup{"warmup", "N", "Timing",
                             "Warm-up calls; under race, the least (default: 1)"};
constexpr OptionSpec kRepeats{"repeats", "N", "Timing", "Timed calls under classic (default: 30)"};

constexpr OptionSpec kBaseline{"baseline", "NAME", "Gate",
                               "The contender that the others are held against"};
constexpr OptionSpec kFailIfSlower{"fail-if-slower", "PERCENT", "Gate",
                                   "Exit with 3 on an established slowdown of more than this"};
constexpr OptionSpec kFailIfLarger{"fail-if-larger", "PERCENT", "Gate",
                                   "Exit with 3 if peak memory grows by more than this"};

constexpr OptionSpec kPrice{"price", "AMOUNT", "Record",
                            "What the machine costs an hour, to give each result's cost"};
constexpr OptionSpec kTag{"tag", "KEY=VALUE", "Record", "Label the run, for list and history",
                          Repeats::add};

constexpr OptionSpec kOn{"on", "local|slurm", "Cluster",
                         "Use slurm to spread the cases over a job array"};
constexpr OptionSpec kPartition{"partition", "NAME", "Cluster", "Where to queue the jobs"};
constexpr OptionSpec kGpus{"gpus", "[TYPE:]N", "Cluster",
                           "GPUs for each job (default: as many as the cases need)"};
constexpr OptionSpec kTime{"time", "TIME", "Cluster", "Limit for each job, such as 90m or 1:30:00"};
constexpr OptionSpec kJobs{"jobs", "N", "Cluster", "Most jobs in the array (default: 100)"};
constexpr OptionSpec kSbatch{"sbatch", "OPTION", "Cluster",
                             "Pass an option on, as in --sbatch=--account=lab", Repeats::add};
constexpr OptionSpec kNodeCuda{"node-cuda", "N", "Cluster",
                               "The major CUDA version that the nodes' driver runs (default: 13)"};

constexpr OptionSpec kFormat{"format", "table|json|csv|markdown", "Output",
                             "How to print (default: table, or by --output's extension)"};
constexpr OptionSpec kOutput{"output", "FILE", "Output", "Write to FILE, and print only the table"};
constexpr OptionSpec kVerbose{"verbose", "", "Output", "Show what the workers print"};

/// Only a flag.
constexpr OptionSpec kDetach{"detach", "", "Cluster", "Return once the jobs are submitted"};
/// Only a key: on the command line, the models are the operands.
constexpr OptionSpec kModels{"models", "MODEL", "Model", ""};

}  // namespace option

/// The option through which a task's parameter is given.
constexpr OptionSpec option_for(const TaskParameter& parameter) {
  return {parameter.flag, "N", option::kTask.group, parameter.help};
}

/// Those of all the tasks' parameters, by name.
std::vector<OptionSpec> task_options();

/// Those that say what a run measures, in the order of the help.
std::vector<OptionSpec> run_options();

// These throw InputError.

Slo slo_in(const Options& options);
/// Of two with one key the later holds, as a flag does over a plan file.
StringMap tags_in(const Options& options);

}  // namespace mlrace
