#include "plan/run_options.hpp"

#include "plan/options.hpp"

namespace mlrace {

std::vector<OptionSpec> run_options() {
  using namespace option;
  return {kPlan,         kSuite,           kScale,     kStack,     kSet,       kPin,
          kPython,       kBatch,           kSeq,       kTask,      kNewTokens, kRank,
          kApi,          kPrecision,       kMaxError,  kDevice,    kThreads,   kReplicas,
          kWeights,      kLayers,          kImageSize, kOverride,  kInputs,    kFeed,
          kSeed,         kTrustRemoteCode, kTie,       kBudget,    kRounds,    kLaunches,
          kTimeout,      kMemoryLimit,     kProtocol,  kWarmup,    kRepeats,   kBaseline,
          kFailIfSlower, kFailIfLarger,    kOn,        kPartition, kGpus,      kTime,
          kJobs,         kSbatch,          kNodeCuda};
}

}  // namespace mlrace
