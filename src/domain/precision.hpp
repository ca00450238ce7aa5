#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "support/names.hpp"
#include "support/open_enum.hpp"

namespace mlrace {

/// The precisions that mlrace has a name for.
struct KnownPrecisions {
  enum Value {
    fp32,
    tf32,
    framework_default,  ///< On a GPU, fp32 weights with TF32 as each framework has it by default.
    bf16,
    fp16,
    mixed_bf16,
    mixed_fp16,
    int8,
    int4,
    fp8,   ///< Only on a card.
    q6_k,  ///< These three are llama.cpp's own.
    q5_k_m,
    q4_0,
    any,      ///< Of a case whose contenders each have their own.
    fp64,     ///< Only the reference runs in it.
    unknown,  ///< Of a case that was imported without one.
  };
  static constexpr Value kDefault = fp32;
};

constexpr auto names_of(KnownPrecisions::Value /*tag*/) {
  using enum KnownPrecisions::Value;
  return std::to_array<EnumName<KnownPrecisions::Value>>({{fp32, "fp32"},
                                                          {tf32, "tf32"},
                                                          {framework_default, "default"},
                                                          {bf16, "bf16"},
                                                          {fp16, "fp16"},
                                                          {mixed_bf16, "mixed-bf16"},
                                                          {mixed_fp16, "mixed-fp16"},
                                                          {int8, "int8"},
                                                          {int4, "int4"},
                                                          {fp8, "fp8"},
                                                          {q6_k, "q6_k"},
                                                          {q5_k_m, "q5_k_m"},
                                                          {q4_0, "q4_0"},
                                                          {any, "any"},
                                                          {fp64, "fp64"},
                                                          {unknown, "unknown"}});
}

/// How a model's numbers are held. A graph file or an imported one may have another, such as q2_k.
using Precision = OpenEnum<KnownPrecisions>;

/// Those that a contender can be asked for.
inline std::vector<Precision> selectable_precisions() {
  using enum KnownPrecisions::Value;
  return {fp32, tf32, bf16, fp16,   mixed_bf16, mixed_fp16,       int8,
          int4, fp8,  q6_k, q5_k_m, q4_0,       framework_default};
}

/// The bits that a quantised precision is named after, such as the 3 of iq3_s; empty for any other.
inline std::optional<int> quantized_bits(const Precision& precision) {
  if (precision == Precision::fp8) return 8;
  const std::string name = precision.name();
  const std::size_t digit = name.find_first_of("12345678");
  for (const char* family : {"int", "q", "iq", "tq", "mxfp", "nvfp"}) {
    if (digit != std::string::npos && name.substr(0, digit) == family) return name[digit] - '0';
  }
  return std::nullopt;
}

/// The least that one weight takes. Mixed precision keeps its weights in fp32.
inline double bytes_per_weight(const Precision& precision) {
  if (const auto bits = quantized_bits(precision)) return *bits / 8.0;
  return precision == Precision::bf16 || precision == Precision::fp16 ? 2 : 4;
}

}  // namespace mlrace
