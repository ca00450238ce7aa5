#include "process/tree.hpp"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>

#include "machine/kernel_files.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

Path folder_of(pid_t pid) { return Path("/proc") / std::to_string(pid); }

// The numbered folders in /proc, or in a process's task folder. They come and go meanwhile.
std::vector<pid_t> ids_in(const Path& folder) {
  std::vector<pid_t> ids;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (const auto id = parse_integer(entry->path().filename().native())) {
      ids.push_back(static_cast<pid_t>(*id));
    }
  }
  return ids;
}

// A stat file, by the field numbers of proc(5).
class Stat {
 public:
  explicit Stat(const Path& folder) {
    const std::string text = read_kernel_file(folder / "stat");
    // The name may hold anything, so only its closing bracket is a safe landmark.
    if (!text.empty()) fields_ = split(text.substr(text.rfind(')') + 1), ' ');
  }

  [[nodiscard]] char state() const { return fields_.empty() ? 'X' : fields_[0][0]; }
  [[nodiscard]] pid_t parent() const { return static_cast<pid_t>(field(4)); }
  [[nodiscard]] std::uint64_t cpu_ticks() const {
    return field(14) + field(15) + field(16) + field(17);
  }

 private:
  [[nodiscard]] std::uint64_t field(std::size_t number) const {
    constexpr std::size_t kFirstField = 3;
    if (number - kFirstField >= fields_.size()) return 0;
    return number_after(fields_[number - kFirstField], "").value_or(0);
  }

  Strings fields_;
};

std::uint64_t newest_pid() {
  const std::string load = read_kernel_file("/proc/loadavg");
  return number_after(load.substr(load.rfind(' ') + 1), "").value_or(0);
}

}  // namespace

void ProcessTree::refresh() {
  const std::uint64_t newest = newest_pid();
  if (newest != 0 && newest == newest_pid_) return;
  newest_pid_ = newest;

  std::multimap<pid_t, pid_t> children;
  for (const pid_t pid : ids_in("/proc")) children.emplace(Stat(folder_of(pid)).parent(), pid);
  std::vector<pid_t> found{root_};
  for (std::size_t next = 0; next < found.size(); ++next) {
    while (const auto child = children.extract(found[next])) found.push_back(child.mapped());
  }
  members_.assign(found.begin() + 1, found.end());
}

void ProcessTree::signal(int number) const {
  for (const pid_t pid : members_) kill(pid, number);
}

bool ProcessTree::is_stopped() const {
  return std::ranges::all_of(members_, [](pid_t pid) {
    const Path tasks = folder_of(pid) / "task";
    return std::ranges::all_of(ids_in(tasks), [&](pid_t thread) {
      const char state = Stat(tasks / std::to_string(thread)).state();
      return std::string_view("TtZX").find(state) != std::string_view::npos;
    });
  });
}

MemoryUse ProcessTree::memory() const {
  MemoryUse total;
  for (const pid_t pid : members_) {
    const std::string status = read_kernel_file(folder_of(pid) / "status");
    total.resident += number_after(status, "VmRSS:").value_or(0) * kKiB;
    total.anonymous += number_after(status, "RssAnon:").value_or(0) * kKiB;
    total.peak = std::max(total.peak, number_after(status, "VmHWM:").value_or(0) * kKiB);
  }
  return total;
}

Bytes ProcessTree::proportional_memory() const {
  Bytes total = 0;
  for (const pid_t pid : members_) {
    total +=
        number_after(read_kernel_file(folder_of(pid) / "smaps_rollup"), "Pss:").value_or(0) * kKiB;
  }
  return total;
}

bool ProcessTree::reset_peak_memory() const {
  return std::ranges::all_of(members_, [](pid_t pid) {
    std::ofstream control(folder_of(pid) / "clear_refs");
    control << "5" << std::flush;  // See proc(5).
    return control.good();
  });
}

Seconds ProcessTree::cpu_time() const {
  std::uint64_t ticks = 0;
  for (const pid_t pid : members_) ticks += Stat(folder_of(pid)).cpu_ticks();
  return from_ticks(ticks);
}

}  // namespace mlrace
