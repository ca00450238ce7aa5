#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include "mlrace/worker.hpp"

// Turns the words of a LoadRequest into types. Each worker does so once, as it loads.
namespace mlrace::worker {

/// The spellings of a setting, and what each one stands for.
template <typename Value>
using Choices = std::initializer_list<std::pair<const char*, Value>>;

/// What `word` stands for, as a value of the setting `what`. Throws Unsupported.
template <typename Value>
Value parse_choice(const std::string& what, const std::string& word, Choices<Value> choices) {
  for (const auto& [spelling, value] : choices) {
    if (word == spelling) return value;
  }
  throw Unsupported("this worker has no " + what + " '" + word + "'");
}

/// The value of the option `key`. Throws Unsupported.
template <typename Value>
Value parse_option(const LoadRequest& request, const std::string& key, Choices<Value> choices,
                   Value otherwise) {
  const auto given = request.options.find(key);
  return given == request.options.end() ? otherwise : parse_choice(key, given->second, choices);
}

/// The value of an option that is "true" or "false". Throws Unsupported.
inline bool parse_flag(const LoadRequest& request, const std::string& key, bool otherwise) {
  return parse_option(request, key, {{"true", true}, {"false", false}}, otherwise);
}

enum class Device { cpu, cuda };

inline Device parse_device(const LoadRequest& request) {
  return parse_choice<Device>("device", request.device,
                              {{"cpu", Device::cpu}, {"cuda", Device::cuda}});
}

/// The precisions for which a runtime must be set up. Any `other` lies wholly in the graph.
enum class Precision { fp32, tf32, bf16, other };

inline Precision parse_precision(const LoadRequest& request) {
  if (request.precision == "fp32") return Precision::fp32;
  if (request.precision == "tf32") return Precision::tf32;
  if (request.precision == "bf16") return Precision::bf16;
  return Precision::other;
}

}  // namespace mlrace::worker
