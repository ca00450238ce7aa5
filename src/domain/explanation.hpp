#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/fields.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace mlrace {

/// What time is spent on. A fused operator counts as the first of these that it holds.
enum class PartKind {
  attention,
  convolution,
  matrix_products,
  normalisation,
  other,
  activation,  ///< And other arithmetic on single values.
  data_movement,
  between_operators
};
constexpr auto names_of(PartKind /*tag*/) {
  using enum PartKind;
  return std::to_array<EnumName<PartKind>>({{attention, "attention"},
                                            {convolution, "convolution"},
                                            {matrix_products, "matrix products"},
                                            {normalisation, "normalisation"},
                                            {other, "other"},
                                            {activation, "activation"},
                                            {data_movement, "data movement"},
                                            {between_operators, "between operators"}});
}

/// Whether its operations are counted.
constexpr bool multiplies(PartKind kind) { return kind <= PartKind::matrix_products; }

using ByContender = std::map<std::string, double>;

/// A module's own share of a step, in one phase of it; or the sum of several.
struct Part {
  // The names of the parts that are no module.
  static constexpr const char* kNotMapped = "(not mapped)";
  static constexpr const char* kBetween = "(between operators)";
  static constexpr const char* kOptimizer = "(optimizer)";
  static constexpr const char* kRoot = "(model)";

  std::string name;  ///< The module's path in the reference model.
  PartKind kind = PartKind::other;
  std::optional<std::string> phase;
  Strings fused_with;  ///< The modules that some contender runs in one operator with it.
  std::optional<double> flops;
  std::optional<double> least_ms;  ///< That the device's ceilings allow in fp32.
  ByContender ms;

  [[nodiscard]] double ms_of(const std::string& contender) const {
    return ms.contains(contender) ? ms.at(contender) : 0;
  }

  /// Adds the other's figures.
  void add(const Part& other) {
    if (other.flops) flops = flops.value_or(0) + *other.flops;
    if (other.least_ms) least_ms = least_ms.value_or(0) + *other.least_ms;
    for (const auto& [contender, own] : other.ms) ms[contender] += own;
  }

  MLRACE_FIELDS(name, kind, phase, fused_with, flops, least_ms, ms)
};

/// The relative L2 distance from the reference, on both sides of one module.
struct ModuleError {
  std::string name;
  double before = 0;
  double after = 0;

  MLRACE_FIELDS(name, before, after)
};

/// Where a contender's outputs part from the reference's.
struct Divergence {
  std::optional<ModuleError> first;     ///< The first module over the limit, if it disagrees.
  std::vector<ModuleError> most_added;  ///< Below fp32, the layers by the error that they add.
  std::optional<std::string> why_unknown;

  MLRACE_FIELDS(first, most_added, why_unknown)
};

/// A known reason for slowness, for which the catalogue or mlrace has a remedy.
enum class Cause {
  graph_breaks,
  unfused_attention,
  fallback_kernel,
  too_many_threads,
  padding,
  emulated_precision
};
constexpr auto names_of(Cause /*tag*/) {
  using enum Cause;
  return std::to_array<EnumName<Cause>>({{graph_breaks, "graph_breaks"},
                                         {unfused_attention, "unfused_attention"},
                                         {fallback_kernel, "fallback_kernel"},
                                         {too_many_threads, "too_many_threads"},
                                         {padding, "padding"},
                                         {emulated_precision, "emulated_precision"}});
}

/// A remedy that was raced against the contender as it is.
struct Remedy {
  std::string contender;
  Cause cause = Cause::graph_breaks;
  std::string evidence;  ///< As in "attention takes 12% of its time, in separate operators".
  std::string flag;
  /// How many times as fast the remedy was, with its 95% interval.
  double gain = 1;
  std::optional<double> gain_low;
  std::optional<double> gain_high;

  MLRACE_FIELDS(contender, cause, evidence, flag, gain, gain_low, gain_high)
};

/// Where a case's time goes, and where its outputs part.
struct Explanation {
  std::vector<Part> parts;
  std::vector<Part> kinds;
  ByContender covered;   ///< The sum of the parts, over the raced time.
  ByContender mapped;    ///< The share of that sum which is in modules or the optimizer.
  ByContender overhead;  ///< By how much the profiler lengthened a call.
  /// The race's times over those of the same calls beside the profiles. Each `ms` is scaled by it.
  double drift = 1;
  StringMap not_profiled;  ///< With the reasons.
  std::map<std::string, Divergence> divergence;
  std::vector<Remedy> advice;   ///< Those that were shown faster.
  std::vector<Remedy> no_gain;  ///< Those that were not.

  MLRACE_FIELDS(parts, kinds, covered, mapped, overhead, drift, not_profiled, divergence, advice,
                no_gain)
};

}  // namespace mlrace
