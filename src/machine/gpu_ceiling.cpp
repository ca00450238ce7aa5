#include <array>
#include <cstdlib>

#include "machine/best_rate.hpp"
#include "machine/ceilings.hpp"
#include "machine/shared_library.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr unsigned kChains = 8;
constexpr unsigned kStepsAPass = 32;
constexpr unsigned kPasses = 4096;

// As PTX, which the driver compiles for whichever card it has, so that no toolkit is needed.
std::string multiply_add_kernel() {
  std::string start;
  std::string pass;
  std::string sum;
  for (unsigned chain = 0; chain < kChains; ++chain) {
    start += fmt::format("add.f32 c{0}, factor, {0}.0;\n", chain);
    sum += fmt::format("add.f32 factor, factor, c{};\n", chain);
  }
  for (unsigned step = 0; step < kChains * kStepsAPass; ++step) {
    pass += fmt::format("fma.rn.f32 c{0}, c{0}, factor, 0.25;\n", step % kChains);
  }
  return fmt::format(R"(.version 6.0
.target sm_50
.address_size 64
.visible .entry multiply_add(.param .u64 result) {{
.reg .f32 factor, c<{}>;
.reg .u32 passes;
.reg .u64 address;
.reg .pred again;
ld.param.u64 address, [result];
ld.global.f32 factor, [address];
mov.u32 passes, {};
{}pass:
{}sub.u32 passes, passes, 1;
setp.ne.u32 again, passes, 0;
@again bra pass;
{}st.global.f32 [address+4], factor;
ret;
}})",
                     kChains, kPasses, start, pass, sum);
}

// A card's primary context, through the driver's C interface.
class RunOutcome {
 public:
  explicit RunOutcome(int device) : device_(device) {
    void* context = nullptr;
    call("cuInit", 0U);
    call("cuDevicePrimaryCtxRetain", &context, device_);
    call("cuCtxSetCurrent", context);
  }
  RunOutcome(const RunOutcome&) = delete;
  RunOutcome& operator=(const RunOutcome&) = delete;
  ~RunOutcome() { release_(device_); }  // This frees all that was allocated.

  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    const int code = driver_.call(name, arguments...);
    if (code != 0) throw Error("{} failed with CUDA error {}", name, code);
  }

  [[nodiscard]] unsigned attribute(int which) const {
    int value = 0;
    call("cuDeviceGetAttribute", &value, which, device_);
    return static_cast<unsigned>(value);
  }

  [[nodiscard]] std::uint64_t allocate(Bytes size) const {
    constexpr unsigned kAboutAHalf = 0x3f01'2345;
    std::uint64_t address = 0;
    call("cuMemAlloc_v2", &address, size);
    call("cuMemsetD32_v2", address, kAboutAHalf, size / sizeof(float));
    return address;
  }

 private:
  SharedLibrary driver_{"libcuda.so.1"};
  int (*release_)(int) = driver_.function<int(int)>("cuDevicePrimaryCtxRelease_v2");
  int device_;
};

double peak_rate(const RunOutcome& card) {
  constexpr int kMultiprocessorCount = 16;
  constexpr unsigned kThreads = 256;
  const unsigned blocks = 64 * card.attribute(kMultiprocessorCount);
  void* module = nullptr;
  void* kernel = nullptr;
  card.call("cuModuleLoadData", &module, multiply_add_kernel().c_str());
  card.call("cuModuleGetFunction", &kernel, module, "multiply_add");
  std::uint64_t result = card.allocate(2 * sizeof(float));
  std::array<void*, 1> parameters{&result};
  return best_rate([&] {
    card.call("cuLaunchKernel", kernel, blocks, 1U, 1U, kThreads, 1U, 1U, 0U, nullptr,
              parameters.data(), nullptr);
    card.call("cuCtxSynchronize");
    return 2.0 * blocks * kThreads * kPasses * kStepsAPass * kChains;
  });
}

// A copy both reads and writes each byte.
double bandwidth(const RunOutcome& card, Bytes free) {
  constexpr int kCopies = 20;
  const Bytes size = std::min(kGiB, free / 4 / kMiB * kMiB);
  const std::uint64_t from = card.allocate(size);
  const std::uint64_t to = card.allocate(size);
  return best_rate([&] {
    for (int copy = 0; copy < kCopies; ++copy) card.call("cuMemcpyDtoD_v2", to, from, size);
    card.call("cuCtxSynchronize");
    return 2.0 * kCopies * static_cast<double>(size);
  });
}

}  // namespace

Ceiling measure_gpu(const Topology& topology, std::size_t index) {
  constexpr int kL2CacheSize = 38;
  // So that CUDA numbers the cards as mlrace does.
  Strings uuids;
  for (const Card& card : topology.cards) uuids.push_back(card.uuid());
  setenv("CUDA_VISIBLE_DEVICES", join(uuids, ",").c_str(), 1);
  const Card& card = topology.cards.at(index);
  const RunOutcome ended(static_cast<int>(index));
  return {.device = {DeviceType::cuda, index},
          .hardware = card.description().name,
          .flop_per_s = peak_rate(ended),
          .bytes_per_s = bandwidth(ended, card.memory().free),
          .cache_bytes = ended.attribute(kL2CacheSize)};
}

}  // namespace mlrace
