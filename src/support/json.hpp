#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace mlrace {

/// Keeps keys in the order written, which is the order in which people read them.
using Json = nlohmann::ordered_json;

/// Why a text cannot be read as JSON.
struct JsonFault {
  std::string cause;
  bool passes_limit = false;  ///< On nesting or size; otherwise the text is malformed.
};

/// Empty if the text is sound. Its cost is linear in the text, whatever that holds.
std::optional<JsonFault> find_json_fault(std::string_view text);

/// The parsed text with its keys sorted, or a discarded value if it is malformed or passes a limit.
Json parse_json(std::string_view text);

/// Stray bytes become U+FFFD, so that the result is always valid JSON.
std::string dump_json(const Json& json, int indent = -1);

}  // namespace mlrace

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(mlrace::Json& json, const std::optional<Value>& value) {
    json = value ? mlrace::Json(*value) : mlrace::Json();
  }
  static void from_json(const mlrace::Json& json, std::optional<Value>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<Value>());
  }
};
