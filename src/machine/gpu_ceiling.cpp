#include <array>
#include <cstdlib>

#include "machine/best_rate.hpp"
#include "machine/ceilings.hpp"
#include "machine/cuda_api.hpp"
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
class CudaContext {
 public:
  explicit CudaContext(int device) : device_(device) {
    cuda::Context* context = nullptr;
    call(cuda::kInit, 0U);
    call(cuda::kRetainContext, &context, device_);
    call(cuda::kSetContext, context);
  }
  CudaContext(const CudaContext&) = delete;
  CudaContext& operator=(const CudaContext&) = delete;
  ~CudaContext() { release_(device_); }  // This frees all that was allocated.

  template <typename Signature, typename... Arguments>
  void call(CFunction<Signature> function, Arguments... arguments) const {
    const int code = driver_.find(function)(arguments...);
    if (code != cuda::kSuccess) throw Error("{} failed with CUDA error {}", function.name, code);
  }

  [[nodiscard]] unsigned attribute(cuda::Attribute which) const {
    int value = 0;
    call(cuda::kGetAttribute, &value, which, device_);
    return static_cast<unsigned>(value);
  }

  [[nodiscard]] cuda::Address allocate(Bytes size) const {
    constexpr unsigned kAboutAHalf = 0x3f01'2345;
    cuda::Address address = 0;
    call(cuda::kAllocate, &address, size);
    call(cuda::kFill, address, kAboutAHalf, size / sizeof(float));
    return address;
  }

 private:
  SharedLibrary driver_{"libcuda.so.1"};
  int (*release_)(int) = driver_.find(cuda::kReleaseContext);
  int device_;
};

double peak_rate(const CudaContext& context) {
  constexpr unsigned kThreads = 256;
  const unsigned blocks = 64 * context.attribute(cuda::Attribute::multiprocessors);
  cuda::Module* module = nullptr;
  cuda::Kernel* kernel = nullptr;
  context.call(cuda::kLoadModule, &module, multiply_add_kernel().c_str());
  context.call(cuda::kGetKernel, &kernel, module, "multiply_add");
  cuda::Address result = context.allocate(2 * sizeof(float));
  std::array<void*, 1> parameters{&result};
  return best_rate([&] {
    context.call(cuda::kLaunch, kernel, blocks, 1U, 1U, kThreads, 1U, 1U, 0U, nullptr,
                 parameters.data(), nullptr);
    context.call(cuda::kSynchronize);
    return 2.0 * blocks * kThreads * kPasses * kStepsAPass * kChains;
  });
}

// A copy both reads and writes each byte.
double bandwidth(const CudaContext& context, Bytes free) {
  constexpr int kCopies = 20;
  const Bytes size = std::min(kGiB, free / 4 / kMiB * kMiB);
  const cuda::Address from = context.allocate(size);
  const cuda::Address to = context.allocate(size);
  return best_rate([&] {
    for (int copy = 0; copy < kCopies; ++copy) context.call(cuda::kCopy, to, from, size);
    context.call(cuda::kSynchronize);
    return 2.0 * kCopies * static_cast<double>(size);
  });
}

}  // namespace

Ceiling measure_gpu(const Topology& topology, std::size_t index) {
  // So that CUDA numbers the cards as mlrace does.
  Strings uuids;
  for (const Card& card : topology.cards) uuids.push_back(card.uuid());
  setenv("CUDA_VISIBLE_DEVICES", join(uuids, ",").c_str(), 1);
  const Card& card = topology.cards.at(index);
  const CudaContext context(static_cast<int>(index));
  return {.device = {DeviceType::cuda, index},
          .hardware = card.description().name,
          .flop_per_s = peak_rate(context),
          .bytes_per_s = bandwidth(context, card.memory().free),
          .cache_bytes = context.attribute(cuda::Attribute::l2_cache_bytes)};
}

}  // namespace mlrace
