#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>

namespace mlrace {

/// One setting as a worker read it back from its framework.
using Setting = std::variant<bool, std::int64_t, double, std::string>;
/// All of them. A worker may report any key, and each is stored.
using Settings = std::map<std::string, Setting>;

/// The name and type of a setting that mlrace itself reads.
template <typename Value>
struct SettingKey {
  const char* name;
};

/// The keys of `effective` in docs/protocol.md.
namespace setting {

constexpr SettingKey<std::string> kAttention{"attention"};
constexpr SettingKey<std::int64_t> kCacheBits{"cache_bits"};
constexpr SettingKey<std::string> kCompileCache{"compile_cache"};
constexpr SettingKey<std::int64_t> kCompiledGraphs{"compiled_graphs"};
constexpr SettingKey<bool> kCopiesOutputs{"copies_outputs"};
constexpr SettingKey<std::string> kDeviceUsed{"device"};
constexpr SettingKey<std::int64_t> kGraphBreaks{"graph_breaks"};
constexpr SettingKey<std::int64_t> kLookupBytes{"lookup_bytes"};
constexpr SettingKey<std::string> kLoraLayers{"lora_layers"};
constexpr SettingKey<std::string> kPrecisionUsed{"precision"};
constexpr SettingKey<double> kQuantizedShare{"quantized_share"};
constexpr SettingKey<std::int64_t> kReplicasUsed{"replicas"};
constexpr SettingKey<std::int64_t> kThreadsUsed{"threads"};
constexpr SettingKey<std::int64_t> kTrainableParameters{"trainable_parameters"};
constexpr SettingKey<std::int64_t> kWeightBytes{"weight_bytes"};

}  // namespace setting

/// The setting, if it is there and of the key's type.
template <typename Value>
std::optional<Value> setting_of(const Settings& settings, SettingKey<Value> key) {
  const auto found = settings.find(key.name);
  if (found == settings.end() || !std::holds_alternative<Value>(found->second)) return std::nullopt;
  return std::get<Value>(found->second);
}

}  // namespace mlrace
