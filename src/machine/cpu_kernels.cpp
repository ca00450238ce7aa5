#include "machine/cpu_kernels.hpp"

#include "machine/ceilings.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// NOLINTNEXTLINE(readability-identifier-naming): the name is Highway's.
namespace mlrace::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Scalable vectors cannot be held in an array, so the chains are a parameter pack.
template <typename... Vector>
float run_chains(std::size_t passes, Vector... chains) {
  const hn::ScalableTag<float> tag;
  const auto factor = hn::Set(tag, 0.5F);
  for (std::size_t pass = 0; pass < passes; ++pass) {
    ((chains = hn::MulAdd(chains, factor, factor)), ...);
  }
  return (hn::GetLane(hn::SumOfLanes(tag, chains)) + ...);
}

template <std::size_t... Chain>
Arithmetic start_chains(std::size_t passes, std::index_sequence<Chain...> /*chains*/) {
  const hn::ScalableTag<float> tag;
  return {2 * static_cast<double>(passes * sizeof...(Chain) * hn::Lanes(tag)),
          run_chains(passes, hn::Iota(tag, 2 + Chain)...)};
}

// Enough independent chains to hide the latency of every unit, and few enough for the registers.
Arithmetic multiply_add_here(std::size_t passes) {
  return start_chains(passes, std::make_index_sequence<(HWY_ARCH_X86 ? 14 : 24)>());
}

// Several streams keep more reads in flight than one.
float add_up_here(std::span<const float> values) {
  const hn::ScalableTag<float> tag;
  const std::size_t quarter = values.size() / 4;
  auto sum = hn::Zero(tag);
  for (std::size_t at = 0; at + hn::Lanes(tag) <= quarter; at += hn::Lanes(tag)) {
    const auto first = hn::Add(hn::LoadU(tag, &values[at]), hn::LoadU(tag, &values[at + quarter]));
    const auto second = hn::Add(hn::LoadU(tag, &values[at + 2 * quarter]),
                                hn::LoadU(tag, &values[at + 3 * quarter]));
    sum = hn::Add(sum, hn::Add(first, second));
  }
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

const char* target_here() { return hwy::TargetName(HWY_TARGET); }

}  // namespace mlrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlrace {

HWY_EXPORT(multiply_add_here);
HWY_EXPORT(add_up_here);
HWY_EXPORT(target_here);

Arithmetic multiply_add(std::size_t passes) {
  return HWY_DYNAMIC_DISPATCH(multiply_add_here)(passes);
}

float add_up(std::span<const float> values) { return HWY_DYNAMIC_DISPATCH(add_up_here)(values); }

std::string vector_instructions() { return HWY_DYNAMIC_DISPATCH(target_here)(); }

}  // namespace mlrace
#endif
