#include "machine/card.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "machine/shared_library.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

// The records of NVML's C interface, so that mlrace builds without the CUDA toolkit.

struct MemoryRecord {
  unsigned version = sizeof(MemoryRecord) | (2U << 24U);
  Bytes total = 0;
  Bytes reserved = 0;
  Bytes free = 0;
  Bytes used = 0;
};

struct ProcessRecord {
  unsigned pid = 0;
  Bytes used = 0;
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

constexpr Bytes kNotAvailable = std::numeric_limits<Bytes>::max();

SharedLibrary start_nvml() {
  std::optional<SharedLibrary> library;
  try {
    library.emplace("libnvidia-ml.so.1");
  } catch (const Error&) {
    throw Error("no NVIDIA driver is installed");
  }
  if (const int code = library->call("nvmlInit_v2"); code != 0) {
    throw Error("the NVIDIA driver does not start ({})",
                library->function<const char*(int)>("nvmlErrorString")(code));
  }
  return *library;
}

const SharedLibrary& nvml() {
  static const SharedLibrary library = start_nvml();
  return library;
}

// Asks for what not every card or driver can tell.
template <typename... Arguments>
bool ask(const char* function, Arguments... arguments) {
  try {
    return nvml().call(function, arguments...) == 0;
  } catch (const Error&) {
    return false;
  }
}

template <typename... Arguments>
std::string ask_text(const char* function, Arguments... arguments) {
  constexpr unsigned kSize = 128;
  std::array<char, kSize + 1> text{};
  return ask(function, arguments..., text.data(), kSize) ? text.data() : "";
}

MemoryRecord memory_of(void* handle) {
  MemoryRecord record;
  if (!ask("nvmlDeviceGetMemoryInfo_v2", handle, &record)) {
    throw Error("the NVIDIA driver cannot read a card's memory; see nvidia-smi");
  }
  return record;
}

std::vector<void*> installed_cards() {
  unsigned count = 0;
  if (nvml().call("nvmlDeviceGetCount_v2", &count) != 0) return {};
  std::vector<void*> handles;
  for (unsigned index = 0; index < count; ++index) {
    void* handle = nullptr;
    // A card that a scheduler withholds is hidden from CUDA too.
    if (ask("nvmlDeviceGetHandleByIndex_v2", index, &handle)) handles.push_back(handle);
  }
  return handles;
}

// `name` is a number, the start of a card's UUID, or the UUID of a MIG partition.
void* card_named(const std::string& name, const std::vector<void*>& installed) {
  if (const auto index = parse_integer(name)) {
    return *index >= 0 && *index < std::ssize(installed)
               ? installed[static_cast<std::size_t>(*index)]
               : nullptr;
  }
  const auto found = std::ranges::find_if(installed, [&](void* handle) {
    return ask_text("nvmlDeviceGetUUID", handle).starts_with(name);
  });
  if (found != installed.end()) return *found;
  void* partition = nullptr;
  return ask("nvmlDeviceGetHandleByUUID", name.c_str(), &partition) ? partition : nullptr;
}

}  // namespace

std::vector<Card> Card::find_all() {
  const std::vector<void*> installed = installed_cards();
  if (installed.empty()) throw Error("the NVIDIA driver finds no card");
  std::vector<Card> cards;
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");  // Empty means none.
  if (visible == nullptr) {
    for (void* handle : installed) cards.push_back(Card(handle));
    return cards;
  }
  for (const std::string& name : split(visible, ',')) {
    void* handle = card_named(name, installed);
    if (handle == nullptr) break;  // As CUDA does.
    cards.push_back(Card(handle));
  }
  if (cards.empty()) throw Error("CUDA_VISIBLE_DEVICES='{}' hides every card", visible);
  return cards;
}

Card::Card(void* handle)
    : handle_(handle),
      description_{.name = ask_text("nvmlDeviceGetName", handle),
                   .memory_mib = memory_of(handle).total / kMiB,
                   .driver = ask_text("nvmlSystemGetDriverVersion")},
      uuid_(ask_text("nvmlDeviceGetUUID", handle)) {
  constexpr int kPerMajorVersion = 1000;
  int major = 0;
  int minor = 0;
  if (ask("nvmlDeviceGetCudaComputeCapability", handle, &major, &minor)) {
    description_.compute_capability = fmt::format("{}.{}", major, minor);
  }
  if (int version = 0; ask("nvmlSystemGetCudaDriverVersion_v2", &version)) {
    description_.cuda = version / kPerMajorVersion;
  }
}

Card::Memory Card::memory() const {
  const MemoryRecord record = memory_of(handle_);
  return {record.free, record.used};
}

std::map<pid_t, Bytes> Card::processes() const {
  unsigned count = 1024;
  std::vector<ProcessRecord> records(count);
  if (!ask("nvmlDeviceGetComputeRunningProcesses_v3", handle_, &count, records.data())) return {};
  records.resize(count);
  std::map<pid_t, Bytes> held;
  for (const ProcessRecord& record : records) {
    if (record.used != kNotAvailable) held[static_cast<pid_t>(record.pid)] += record.used;
  }
  return held;
}

std::optional<double> Card::energy() const {
  std::uint64_t millijoules = 0;
  if (!ask("nvmlDeviceGetTotalEnergyConsumption", handle_, &millijoules)) return std::nullopt;
  return static_cast<double>(millijoules) / std::milli::den;
}

Strings Card::throttled_by() const {
  constexpr auto kReasons = std::to_array<std::pair<std::uint64_t, const char*>>(
      {{0x04, "its power limit"}, {0x60, "heat"}, {0x88, "a hardware slowdown"}});
  std::uint64_t bits = 0;
  if (!ask("nvmlDeviceGetCurrentClocksEventReasons", handle_, &bits) &&
      !ask("nvmlDeviceGetCurrentClocksThrottleReasons", handle_, &bits)) {
    return {};
  }
  Strings reasons;
  for (const auto& [mask, reason] : kReasons) {
    if ((bits & mask) != 0) reasons.emplace_back(reason);
  }
  return reasons;
}

}  // namespace mlrace
