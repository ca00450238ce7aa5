#include "plan/placement.hpp"

#include <algorithm>

#include "tasks/run_options.hpp"

namespace mlrace {
namespace {

// To Slurm a bare number is minutes, so only one with a unit is translated.
std::string time_limit(const std::string& text) {
  const auto duration = parse_integer(text) ? std::nullopt : parse_duration(text);
  return duration ? std::to_string(std::chrono::ceil<std::chrono::minutes>(*duration).count())
                  : text;
}

void add_own_options(Strings& arguments, const Options& options) {
  const Strings reserved{"--array", "-a",         "--job-name", "-J",     "--wrap",
                         "--nodes", "-N",         "--output",   "-o",     "--oversubscribe",
                         "-s",      "--clusters", "-M",         "--wait", "-W"};
  for (const std::string& argument : options.all(option::kSbatch)) {
    const std::string name =
        argument.substr(0, argument.starts_with("--") ? argument.find('=') : 2);
    if (!argument.starts_with('-') || name.find(' ') != std::string::npos) {
      throw InputError(
          "--sbatch cannot be '{}'; give one option each, as in --sbatch=--account=lab", argument);
    }
    if (contains(reserved, name))
      throw InputError("sbatch's {} is mlrace's to decide; drop it", name);
    arguments.push_back(argument);
  }
}

}  // namespace

bool is_for_a_cluster(const Options& options) {
  return options.choice(option::kOn, {"local", "slurm"}) == "slurm";
}

std::optional<Placement> plan_placement(const Options& options, const Plan& plan) {
  constexpr int kMostJobs = 100'000;
  constexpr int kMostCuda = 99;
  if (!is_for_a_cluster(options)) {
    // A plan's own may be meant for the cluster that --on local passes over.
    for (const OptionSpec& flag : {option::kPartition, option::kGpus, option::kTime, option::kJobs,
                                   option::kSbatch, option::kNodeCuda, option::kDetach}) {
      if (options.has(flag) && !options.is_from_file(flag)) {
        throw InputError("--{} needs --on slurm", flag.name);
      }
    }
    return std::nullopt;
  }
  if (plan.seeks_largest_batch) {
    throw InputError("--batch max cannot be spread over jobs; run it on one node, under srun");
  }
  Placement placement;
  if (const auto jobs = options.integer(option::kJobs, 1, kMostJobs))
    placement.most_jobs = static_cast<std::size_t>(*jobs);
  placement.node_cuda = static_cast<int>(
      options.integer(option::kNodeCuda, 1, kMostCuda).value_or(placement.node_cuda));
  for (const Case& spec : plan.cases) {
    if (!spec.on_gpu()) continue;
    placement.cards =
        std::max(placement.cards, spec.gpu_index() + static_cast<std::size_t>(spec.replicas));
  }
  Strings& arguments = placement.sbatch_options;
  if (const auto partition = options.text(option::kPartition))
    arguments.push_back("--partition=" + *partition);
  if (const auto time = options.text(option::kTime))
    arguments.push_back("--time=" + time_limit(*time));
  if (options.has(option::kGpus) || placement.cards > 0) {
    arguments.push_back("--gres=gpu:" +
                        options.text(option::kGpus).value_or(std::to_string(placement.cards)));
  }
  options.reading(option::kSbatch, [&] { add_own_options(arguments, options); });
  return placement;
}

}  // namespace mlrace
