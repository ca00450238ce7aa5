// Stands in for the NVIDIA driver's two libraries, NVML and CUDA, on a machine with two cards of
// 1000 MiB. Its state is the folder in STAND_IN_GPU:
//   held/PID      the MiB that a process holds, while it lives
//   hide_pids     if it is there, NVML lists no process, as in a container
//   throttle      the bits of the reasons for throttling
//   queued_ms     what the next synchronisation waits for
//   mig           if it is there, only the partition "m" of the first card may be used
//   unified       if it is there, the cards have no memory of their own
//   cuda          the newest CUDA that the driver runs, if that is not 12
//   capability    ten times the compute capability, if the cards tell it

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <string>
#include <thread>

#include <unistd.h>

namespace {

constexpr std::uint64_t kMiB = 1U << 20U;
constexpr std::uint64_t kMemory = 1000 * kMiB;
constexpr std::uint64_t kWatts = 200;

constexpr int kInvalidArgument = 2;
constexpr int kNotSupported = 3;
constexpr int kNoPermission = 4;
constexpr int kNotFound = 6;

struct Memory {
  unsigned version;
  std::uint64_t total, reserved, free, used;
};

struct Process {
  unsigned pid;
  std::uint64_t used;
  unsigned gpu_instance, compute_instance;
};

std::filesystem::path state(const std::string& name) {
  const char* folder = std::getenv("STAND_IN_GPU");
  return std::filesystem::path(folder == nullptr ? "" : folder) / name;
}

std::uint64_t number_in(const std::filesystem::path& file) {
  std::uint64_t number = 0;
  std::ifstream(file) >> number;
  return number;
}

std::map<unsigned, std::uint64_t> holdings() {
  std::map<unsigned, std::uint64_t> held;
  for (const auto& entry : std::filesystem::directory_iterator(state("held"))) {
    const std::string pid = entry.path().filename();
    if (std::filesystem::exists("/proc/" + pid)) {
      held[static_cast<unsigned>(std::stoul(pid))] = number_in(entry.path()) * kMiB;
    }
  }
  return held;
}

bool is_partition(const char* card) { return *card == 'm'; }

int give(const std::string& text, char* buffer, unsigned size) {
  buffer[text.copy(buffer, size - 1)] = '\0';
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's.
extern "C" {

int nvmlInit_v2() { return std::filesystem::exists(state("held")) ? 0 : 9; }
const char* nvmlErrorString(int /*code*/) { return "Driver Not Loaded"; }

int nvmlSystemGetDriverVersion(char* buffer, unsigned size) { return give("550.1", buffer, size); }

int nvmlSystemGetCudaDriverVersion_v2(int* version) {
  *version = 1000 * static_cast<int>(std::max<std::uint64_t>(number_in(state("cuda")), 12)) + 40;
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = std::filesystem::exists(state("mig")) ? 1 : 2;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const char** card) {
  *card = index == 0 ? "a" : "b";
  return 0;
}

int nvmlDeviceGetMaxMigDeviceCount(const char* /*card*/, unsigned* count) {
  *count = 7;
  return 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(const char* /*card*/, unsigned index, const char** part) {
  *part = "m";
  return index == 2 && std::filesystem::exists(state("mig")) ? 0 : kNotFound;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const char* partition, const char** card) {
  *card = "a";
  return is_partition(partition) ? 0 : kInvalidArgument;
}

int nvmlDeviceGetCudaComputeCapability(const char* card, int* major, int* minor) {
  const auto tenths = static_cast<int>(number_in(state("capability")));
  *major = tenths / 10;
  *minor = tenths % 10;
  return tenths > 0 && !is_partition(card) ? 0 : kInvalidArgument;
}

int nvmlDeviceGetName(const char* card, char* buffer, unsigned size) {
  return give(std::string("Card ") + card, buffer, size);
}

int nvmlDeviceGetUUID(const char* card, char* buffer, unsigned size) {
  return give(std::string(is_partition(card) ? "MIG-" : "GPU-") + card + "123", buffer, size);
}

int nvmlDeviceGetMemoryInfo_v2(const char* card, Memory* memory) {
  if (std::filesystem::exists(state("unified"))) return kNotSupported;
  if (std::filesystem::exists(state("mig")) && !is_partition(card)) return kNoPermission;
  std::uint64_t used = 0;
  for (const auto& [pid, bytes] : holdings()) used += bytes;
  *memory = {memory->version, kMemory, 0, kMemory - used, used};
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const char* /*card*/, unsigned* count, Process* list) {
  const std::span processes(list, *count);
  *count = 0;
  if (std::filesystem::exists(state("hide_pids"))) return 0;
  for (const auto& [pid, bytes] : holdings()) processes[(*count)++] = {pid, bytes, 0, 0};
  return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(const char* /*card*/, std::uint64_t* millijoules) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  *millijoules = kWatts * static_cast<std::uint64_t>(now / std::chrono::milliseconds(1));
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const char* /*card*/, std::uint64_t* bits) {
  *bits = number_in(state("throttle"));
  return 0;
}

int cuCtxGetCurrent(const char** context) {
  *context = holdings().contains(static_cast<unsigned>(getpid())) ? "context" : nullptr;
  return 0;
}

int cuDevicePrimaryCtxGetState(int /*card*/, unsigned* /*flags*/, int* is_active) {
  *is_active = 0;
  return 0;
}

int cuCtxSynchronize() {
  std::this_thread::sleep_for(std::chrono::milliseconds(number_in(state("queued_ms"))));
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
