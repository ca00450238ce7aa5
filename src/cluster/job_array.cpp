#include "cluster/job_array.hpp"

#include <unistd.h>

#include "process/child.hpp"
#include "support/error.hpp"
#include "support/paths.hpp"

namespace mlrace {
namespace {

std::string locate(const char* program) {
  if (const auto found = find_program(program)) return *found;
  throw InputError("there is no {} on PATH; run this on a Slurm cluster's login node", program);
}

// Returns what the program printed.
template <typename Refusal = Error>
std::string ask(const Strings& arguments, Progress& progress) {
  constexpr Seconds kPatience{120};
  constexpr std::size_t kLongestQuote = 300;
  // These would narrow or reshape what is listed and cancelled.
  Command command{arguments};
  for (const char* name :
       {"SQUEUE_STATES", "SQUEUE_PARTITION", "SQUEUE_ACCOUNT", "SQUEUE_QOS", "SQUEUE_FORMAT2",
        "SCANCEL_STATE", "SCANCEL_PARTITION", "SCANCEL_INTERACTIVE"}) {
    command.environment[name] = std::nullopt;
  }
  std::string output;
  Child child(command);
  const Exit exit = child.wait(
      {kPatience, [&] { progress.tick(); }, [&](std::string_view text) { output += text; }});
  if (exit.succeeded()) return output;
  throw Refusal("{} {}: {}", Path(arguments.front()).filename().string(), exit.describe(),
                shorten(join(split(output, '\n'), " "), kLongestQuote));
}

// "0-3,7", since the option's length is limited.
std::string as_ranges(const std::vector<std::size_t>& jobs) {
  Strings ranges;
  for (std::size_t first = 0, last = 0; first < jobs.size(); first = ++last) {
    while (last + 1 < jobs.size() && jobs[last + 1] == jobs[last] + 1) ++last;
    ranges.push_back(fmt::format("{}-{}", jobs[first], jobs[last]));
  }
  return join(ranges, ",");
}

}  // namespace

JobArray::JobArray(std::string name, Progress& progress)
    : name_(std::move(name)), progress_(progress) {
  for (const char* program : {"sbatch", "squeue", "scancel"}) locate(program);
}

Strings JobArray::sbatch_command(const Strings& options) const {
  Strings arguments{locate("sbatch"), "--job-name=" + name_, "--nodes=1",
                    "--exclusive",    "--export=ALL",        "--open-mode=append"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return arguments;
}

Strings JobArray::own_jobs(const char* program) const {
  return {locate(program), "--name=" + name_, fmt::format("--user={}", getuid())};
}

void JobArray::submit(const std::vector<std::size_t>& jobs, const Strings& command,
                      const Strings& options, const Path& log_folder) const {
  std::string line = "exec";
  for (const std::string& word : command) line += " " + shell_quote(word);
  std::string folder;  // Slurm reads a % as the start of a pattern.
  for (const char letter : log_folder.native()) folder.append(letter == '%' ? 2 : 1, letter);
  Strings arguments = sbatch_command(options);
  arguments.insert(arguments.end(),
                   {"--array=" + as_ranges(jobs), "--output=" + log_of(folder, "%a").string(),
                    "--wrap=" + line});
  ask<InputError>(arguments, progress_);
}

void JobArray::validate(const Strings& options) const {
  Strings arguments = sbatch_command(options);
  arguments.insert(arguments.end(), {"--test-only", "--wrap=true"});
  ask<InputError>(arguments, progress_);
}

std::map<std::size_t, JobState> JobArray::queue() const {
  Strings arguments = own_jobs("squeue");
  arguments.insert(arguments.end(), {"--all", "--array", "--noheader", "--format=%K %T"});
  std::map<std::size_t, JobState> jobs;
  for (const std::string& line : split(ask(arguments, progress_), '\n')) {
    const Strings words = split(line, ' ');
    const auto index = words.size() == 2 ? parse_integer(words[0]) : std::nullopt;
    if (!index) continue;  // A warning.
    jobs[static_cast<std::size_t>(*index)] =
        words[1] == "PENDING" ? JobState::waiting : JobState::running;
  }
  return jobs;
}

void JobArray::cancel() const { ask(own_jobs("scancel"), progress_); }

Path JobArray::log_of(const Path& log_folder, const std::string& job) {
  return log_folder / fmt::format("job-{}.log", job);
}

std::size_t JobArray::own_index() {
  const auto index = parse_integer(environment_variable("SLURM_ARRAY_TASK_ID").value_or(""));
  if (!index || *index < 0)
    throw InputError("this is for Slurm to start; see mlrace run --on slurm");
  return static_cast<std::size_t>(*index);
}

std::string JobArray::own_node() { return environment_variable("SLURMD_NODENAME").value_or(""); }

}  // namespace mlrace
