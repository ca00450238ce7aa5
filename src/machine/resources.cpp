#include "machine/resources.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "machine/kernel_files.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

// This process's control groups for `controller`, of either version, and all their ancestors.
std::vector<Path> control_groups(const std::string& controller) {
  const Path root = "/sys/fs/cgroup";
  std::vector<Path> groups;
  for (const std::string& line : split(read_kernel_file("/proc/self/cgroup"), '\n')) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    const Strings controllers = split(line.substr(first + 1, second - first - 1), ',');
    if (!controllers.empty() && !contains(controllers, controller)) continue;
    groups.push_back(controllers.empty() ? root : root / controller);
    for (const Path& part : Path(line.substr(second + 1)).relative_path()) {
      groups.push_back(groups.back() / part);
    }
  }
  return groups;
}

std::optional<std::uint64_t> number_in(const Path& file, std::string_view key = "") {
  return number_after(read_kernel_file(file), key);
}

}  // namespace

Bytes spare_memory() {
  Bytes available = number_in("/proc/meminfo", "MemAvailable:").value_or(0) * kKiB;
  for (const Path& group : control_groups("memory")) {
    auto limit = number_in(group / "memory.max");
    if (!limit) limit = number_in(group / "memory.limit_in_bytes");
    if (!limit) continue;
    // The page cache is left out of what is used, because it gives way.
    const Bytes used = number_in(group / "memory.stat", "anon ")
                           .value_or(number_in(group / "memory.stat", "total_rss ").value_or(0));
    available = std::min(available, *limit - std::min(*limit, used));
  }
  return available / 10 * 9;
}

std::optional<double> cpu_quota() {
  std::optional<double> least;
  for (const Path& group : control_groups("cpu")) {
    Strings words = split(read_kernel_file(group / "cpu.max"), ' ');
    if (words.size() != 2) {
      words = {read_kernel_file(group / "cpu.cfs_quota_us"),
               read_kernel_file(group / "cpu.cfs_period_us")};
    }
    const auto quota = static_cast<double>(parse_integer(words[0]).value_or(0));
    const auto period = static_cast<double>(parse_integer(words[1]).value_or(0));
    if (quota > 0 && period > 0) least = std::min(quota / period, least.value_or(quota / period));
  }
  return least;
}

Seconds busy_time(std::span<const int> cpus) {
  // The columns of /proc/stat for user, nice, system, irq, softirq and steal; see proc(5).
  constexpr std::array<std::size_t, 6> kBusyColumns{1, 2, 3, 6, 7, 8};
  std::uint64_t ticks = 0;
  for (const std::string& line : split(read_kernel_file("/proc/stat"), '\n')) {
    if (!line.starts_with("cpu")) break;
    const Strings columns = split(line, ' ');
    const auto cpu = parse_integer(columns[0].substr(3));
    if (!cpu || std::ranges::find(cpus, *cpu) == cpus.end()) continue;
    for (const std::size_t column : kBusyColumns) {
      if (column < columns.size()) ticks += number_after(columns[column], "").value_or(0);
    }
  }
  return from_ticks(ticks);
}

std::uint64_t out_of_memory_kills() { return number_in("/proc/vmstat", "oom_kill ").value_or(0); }

}  // namespace mlrace
