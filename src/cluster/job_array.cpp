#include "cluster/job_array.hpp"

#include <algorithm>

#include <unistd.h>

#include "process/child.hpp"
#include "process/secrets.hpp"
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
  // These would narrow or reshape what is listed and cancelled, or make sbatch wait.
  Command command{arguments};
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    const std::string_view entry = *variable;
    if (entry.starts_with("SQUEUE_") || entry.starts_with("SCANCEL_") ||
        entry.starts_with("SBATCH_WAIT="))
      command.environment[std::string(entry.substr(0, entry.find('=')))] = std::nullopt;
  }
  // A job is mlrace itself, and gets sbatch's environment.
  if (Path(arguments.front()).filename() == "sbatch") hand_secrets(command, "");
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

// Slurm refuses two ways of asking for memory at once.
bool asks_for_memory(const Strings& options) {
  const auto is_of_memory = [](const std::string& option) {
    return option.starts_with("--mem") && !option.starts_with("--mem-bind");
  };
  return std::ranges::any_of(options, is_of_memory) ||
         environment_variable("SBATCH_MEM_PER_NODE") ||
         environment_variable("SBATCH_MEM_PER_CPU") || environment_variable("SBATCH_MEM_PER_GPU");
}

}  // namespace

JobArray::JobArray(std::string name, Progress& progress)
    : name_(std::move(name)), progress_(progress) {
  for (const char* program : {"sbatch", "squeue", "scancel"}) locate(program);
}

Strings JobArray::sbatch_command(const Strings& options) const {
  Strings arguments{locate("sbatch"), "--job-name=" + name_, "--nodes=1",
                    "--exclusive",    "--export=ALL",        "--open-mode=append"};
  // A whole node comes without its memory, unless that is asked for too.
  if (!asks_for_memory(options)) arguments.emplace_back("--mem=0");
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

void JobArray::validate(std::size_t jobs, const Strings& options) const {
  Strings arguments = sbatch_command(options);
  arguments.insert(arguments.end(),
                   {fmt::format("--array=0-{}", jobs - 1), "--test-only", "--wrap=true"});
  ask<InputError>(arguments, progress_);
}

std::vector<std::pair<std::size_t, std::string>> JobArray::list(const Strings& options) const {
  Strings arguments = own_jobs("squeue");
  arguments.insert(arguments.end(), {"--all", "--array", "--noheader", "--format=%K %T"});
  arguments.insert(arguments.end(), options.begin(), options.end());
  std::vector<std::pair<std::size_t, std::string>> jobs;
  for (const std::string& line : split(ask(arguments, progress_), '\n')) {
    const Strings words = split(line, ' ');
    const auto index = words.size() == 2 ? parse_integer(words[0]) : std::nullopt;
    if (index) jobs.emplace_back(*index, words[1]);  // Any other line is a warning.
  }
  return jobs;
}

std::map<std::size_t, JobState> JobArray::queue() const {
  std::map<std::size_t, JobState> jobs;
  for (const auto& [job, state] : list({}))
    jobs[job] = state == "PENDING" ? JobState::waiting : JobState::running;
  return jobs;
}

std::set<std::size_t> JobArray::known_to_have_failed() const {
  const auto attempts = list({"--states=all"});
  std::set<std::size_t> failed;
  for (const auto& [job, state] : attempts) failed.insert(job);
  for (const auto& [job, state] : attempts) {
    if (state == "COMPLETED") failed.erase(job);
  }
  return failed;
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
