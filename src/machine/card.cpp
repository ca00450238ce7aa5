#include "machine/card.hpp"

#include <algorithm>
#include <array>

#include <unistd.h>

#include "machine/nvml_api.hpp"
#include "machine/resources.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

SharedLibrary start_nvml() {
  std::optional<SharedLibrary> library;
  try {
    library.emplace("libnvidia-ml.so.1");
  } catch (const Error&) {
    throw Error("no NVIDIA driver is installed");
  }
  if (const int code = library->find(nvml::kInit)(); code != nvml::kSuccess) {
    throw Error("the NVIDIA driver does not start ({})", library->find(nvml::kErrorString)(code));
  }
  return *library;
}

const SharedLibrary& nvml_library() {
  static const SharedLibrary library = start_nvml();
  return library;
}

// Asks for what not every card or driver can tell.
template <typename Signature, typename... Arguments>
bool ask(CFunction<Signature> function, Arguments... arguments) {
  try {
    return nvml_library().find(function)(arguments...) == nvml::kSuccess;
  } catch (const Error&) {
    return false;
  }
}

template <typename Signature, typename... Arguments>
std::string ask_text(CFunction<Signature> function, Arguments... arguments) {
  constexpr unsigned kSize = 128;
  std::array<char, kSize + 1> text{};
  return ask(function, arguments..., text.data(), kSize) ? text.data() : "";
}

// Empty for a card that has none of its own, such as a GB10, and shares the host's.
std::optional<nvml::Memory> memory_of(nvml::Device* handle) {
  nvml::Memory record;
  const int code = nvml_library().find(nvml::kMemory)(handle, &record);
  if (code == nvml::kSuccess) return record;
  if (code == nvml::kNotSupported) return std::nullopt;
  throw Error("the NVIDIA driver cannot read a card's memory ({}); see nvidia-smi",
              nvml_library().find(nvml::kErrorString)(code));
}

Bytes total_memory_of(nvml::Device* handle) {
  if (const auto record = memory_of(handle)) return record->total;
  return static_cast<Bytes>(sysconf(_SC_PHYS_PAGES)) * static_cast<Bytes>(sysconf(_SC_PAGESIZE));
}

// The MIG partitions that this process may use. CUDA runs on those and not on the card.
std::vector<nvml::Device*> partitions_of(nvml::Device* card) {
  std::vector<nvml::Device*> partitions;
  unsigned count = 0;
  if (!ask(nvml::kMostPartitions, card, &count)) return partitions;
  for (unsigned index = 0; index < count; ++index) {
    nvml::Device* partition = nullptr;
    if (ask(nvml::kPartitionByIndex, card, index, &partition)) partitions.push_back(partition);
  }
  return partitions;
}

nvml::Device* whole_card(nvml::Device* handle) {
  nvml::Device* card = nullptr;
  return ask(nvml::kCardOfPartition, handle, &card) ? card : handle;
}

std::vector<nvml::Device*> installed_cards() {
  unsigned count = 0;
  if (nvml_library().find(nvml::kCountCards)(&count) != nvml::kSuccess) return {};
  std::vector<nvml::Device*> handles;
  for (unsigned index = 0; index < count; ++index) {
    nvml::Device* handle = nullptr;
    // A card that a scheduler withholds is hidden from CUDA too.
    if (!ask(nvml::kCardByIndex, index, &handle)) continue;
    const std::vector<nvml::Device*> partitions = partitions_of(handle);
    handles.insert(handles.end(), partitions.begin(), partitions.end());
    if (partitions.empty()) handles.push_back(handle);
  }
  return handles;
}

// `name` is a number, the start of a card's UUID, or the UUID of a MIG partition.
nvml::Device* card_named(const std::string& name, const std::vector<nvml::Device*>& installed) {
  if (const auto index = parse_integer(name)) {
    return *index >= 0 && *index < std::ssize(installed)
               ? installed[static_cast<std::size_t>(*index)]
               : nullptr;
  }
  const auto found = std::ranges::find_if(installed, [&](nvml::Device* handle) {
    return ask_text(nvml::kUuid, handle).starts_with(name) ||
           ask_text(nvml::kUuid, whole_card(handle)).starts_with(name);
  });
  if (found != installed.end()) return *found;
  nvml::Device* partition = nullptr;
  return ask(nvml::kCardByUuid, name.c_str(), &partition) ? partition : nullptr;
}

}  // namespace

std::vector<Card> Card::find_all() {
  const std::vector<nvml::Device*> installed = installed_cards();
  if (installed.empty()) throw Error("the NVIDIA driver finds no card");
  std::vector<Card> cards;
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");  // Empty means none.
  if (visible == nullptr) {
    for (nvml::Device* handle : installed) cards.push_back(Card(handle));
    return cards;
  }
  for (const std::string& name : split(visible, ',')) {
    nvml::Device* handle = card_named(name, installed);
    if (handle == nullptr) break;  // As CUDA does.
    cards.push_back(Card(handle));
  }
  if (cards.empty()) throw Error("CUDA_VISIBLE_DEVICES='{}' hides every card", visible);
  return cards;
}

Card::Card(nvml::Device* handle)
    : handle_(handle),
      description_{.name = ask_text(nvml::kName, handle),
                   .memory_mib = total_memory_of(handle) / kMiB,
                   .driver = ask_text(nvml::kDriverVersion)},
      uuid_(ask_text(nvml::kUuid, handle)) {
  constexpr int kPerMajorVersion = 1000;
  int major = 0;
  int minor = 0;
  if (ask(nvml::kCapability, whole_card(handle), &major, &minor)) {
    description_.compute_capability = fmt::format("{}.{}", major, minor);
  }
  if (int version = 0; ask(nvml::kCudaVersion, &version)) {
    description_.cuda = version / kPerMajorVersion;
  }
}

Card::Memory Card::memory() const {
  if (const auto record = memory_of(handle_)) return {record->free, record->used};
  Memory shared{.free = spare_memory()};
  for (const auto& [pid, bytes] : processes()) shared.used += bytes;
  return shared;
}

std::map<pid_t, Bytes> Card::processes() const {
  unsigned count = 1024;
  std::vector<nvml::Process> records(count);
  if (!ask(nvml::kProcesses, handle_, &count, records.data())) return {};
  records.resize(count);
  std::map<pid_t, Bytes> held;
  for (const nvml::Process& record : records) {
    if (record.used != nvml::kNotAvailable) held[static_cast<pid_t>(record.pid)] += record.used;
  }
  return held;
}

std::optional<double> Card::energy() const {
  std::uint64_t millijoules = 0;
  if (!ask(nvml::kMillijoules, handle_, &millijoules)) return std::nullopt;
  return static_cast<double>(millijoules) / std::milli::den;
}

Strings Card::throttled_by() const {
  constexpr auto kReasons = std::to_array<std::pair<std::uint64_t, const char*>>(
      {{nvml::kPowerLimit, "its power limit"},
       {nvml::kHeat, "heat"},
       {nvml::kHardwareSlowdown, "a hardware slowdown"}});
  std::uint64_t bits = 0;
  if (!ask(nvml::kClockReasons, handle_, &bits) && !ask(nvml::kThrottleReasons, handle_, &bits)) {
    return {};
  }
  Strings reasons;
  for (const auto& [mask, reason] : kReasons) {
    if ((bits & mask) != 0) reasons.emplace_back(reason);
  }
  return reasons;
}

}  // namespace mlrace
