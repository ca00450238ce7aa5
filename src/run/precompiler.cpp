#include "run/precompiler.hpp"

#include <deque>

#include "tasks/inputs.hpp"

namespace mlrace {
namespace {

constexpr const char* kCold = "cold";

std::pair<std::string, std::string> key_of(const std::string& contender, const Case& spec) {
  return {contender, fmt::format("{} {} {} {}", describe(spec), spec.task.name(),
                                 spec.precision.name(), spec.threads)};
}

}  // namespace

bool Precompiler::is_worthwhile(const Result& result) {
  // The race must still load the code, and a job also runs the step once.
  constexpr double kLeastMs = 2000;
  constexpr double kLeastSteps = 5;
  return result.status == Status::ok &&
         setting_of(result.effective, setting::kCompileCache) == kCold &&
         result.cold.first_call_ms >
             std::max(kLeastMs, kLeastSteps * result.latency_ms.median.value_or(0));
}

void Precompiler::run(std::vector<Job> jobs, const InputRecipe& recipe, const CaseResources& shared,
                      const StartQueue::Limits& limits, Progress& progress) {
  std::erase_if(jobs, [&](const Job& job) {
    return job.worker->first_calls.are_alone ||
           first_calls_ms_.contains(key_of(job.contender, job.spec));
  });
  const std::size_t at_once = std::min<Bytes>(
      limits.at_once, shared.pool.memory_limit() / std::max<Bytes>(1, limits.memory_each));

  StartQueue starts(shared.pool, limits, progress);
  for (std::span rest(jobs); std::min(rest.size(), at_once) > 1;) {
    const auto together = rest.first(std::min(rest.size(), at_once));
    run_together(together, recipe, shared, starts);
    rest = rest.subspan(together.size());
  }
}

void Precompiler::run_together(std::span<const Job> jobs, const InputRecipe& recipe,
                               const CaseResources& shared, StartQueue& starts) {
  std::deque<CaseResources> resources;
  std::deque<ProcessRunner> runners;
  for (const Job& job : jobs) {
    CaseResources& own = resources.emplace_back(shared);
    own.starts = &starts;
    write_inputs(recipe, job.spec, own.inputs.emplace(unused_file_in(shared.scratch)));
    // No contender's name starts with a space.
    const std::string name = fmt::format(" {} for {}", job.contender, describe_shape(job.spec));
    runners.emplace_back(name, *job.worker, job.spec, own).expect_start();
  }

  for (auto job = jobs.begin(); ProcessRunner& runner : runners) {
    Figure& first_call_ms = first_calls_ms_[key_of(job->contender, job->spec)];
    ++job;
    try {
      const Runner::Start start = runner.start();
      if (start.first_call && start.load_time &&
          setting_of(runner.seal(), setting::kCompileCache) == kCold) {
        first_call_ms = to_ms(start.first_call->wall);
      }
    } catch (const Failure&) {
      first_call_ms.reset();
    }
    runner.stop();
  }
}

void Precompiler::amend(Result& result, const Case& spec) const {
  const auto found = first_calls_ms_.find(key_of(result.name, spec));
  if (found == first_calls_ms_.end() || !found->second || !result.cold.first_call_ms) return;
  result.cold.first_call_ms = found->second;
  result.cold.first_call_overlapped = true;
  result.effective[std::string(setting::kCompileCache.name)] = std::string(kCold);
}

}  // namespace mlrace
