#pragma once

#include <array>
#include <vector>

#include "support/names.hpp"
#include "support/open_enum.hpp"

namespace mlrace {

/// The precisions that mlrace has a name for.
struct KnownPrecisions {
  enum Value {
    fp32,
    tf32,
    bf16,
    fp16,
    mixed_bf16,
    mixed_fp16,
    int8,
    fp64,     ///< Only the reference runs in it.
    unknown,  ///< Of a case that was imported without one.
  };
  static constexpr Value kDefault = fp32;
};

constexpr auto names_of(KnownPrecisions::Value /*tag*/) {
  using enum KnownPrecisions::Value;
  return std::to_array<EnumName<KnownPrecisions::Value>>({{fp32, "fp32"},
                                                          {tf32, "tf32"},
                                                          {bf16, "bf16"},
                                                          {fp16, "fp16"},
                                                          {mixed_bf16, "mixed-bf16"},
                                                          {mixed_fp16, "mixed-fp16"},
                                                          {int8, "int8"},
                                                          {fp64, "fp64"},
                                                          {unknown, "unknown"}});
}

/// How a model's numbers are held. A graph file or an imported one may have another, such as q4_0.
using Precision = OpenEnum<KnownPrecisions>;

/// Those that a run can be asked for.
inline std::vector<Precision> selectable_precisions() {
  using enum KnownPrecisions::Value;
  return {fp32, tf32, bf16, fp16, mixed_bf16, mixed_fp16, int8};
}

/// What one weight takes. Mixed precision keeps its weights in fp32.
inline double bytes_per_weight(const Precision& precision) {
  if (precision == Precision::int8) return 1;
  return precision == Precision::bf16 || precision == Precision::fp16 ? 2 : 4;
}

}  // namespace mlrace
