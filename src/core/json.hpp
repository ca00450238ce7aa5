#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/run.hpp"

namespace mlrace {

/// Keeps keys in the order written, which is the order in which people read them.
using Json = nlohmann::ordered_json;

/// The version of the public JSON.
constexpr int kJsonSchema = 1;

/// Which limit on nesting and size the text passes, if any.
std::optional<std::string> json_excess(std::string_view text);

/// The parsed text, or a discarded value if it is malformed or passes a limit.
Json parse_json(std::string_view text);

/// Stray bytes become U+FFFD, so that the result is always valid JSON.
std::string dump_json(const Json& json, int indent = -1);

/// Nested values are kept as their JSON text, and nulls are left out.
Settings settings_from(const Json& json);
Json settings_to_json(const Settings& settings);

// One encoding serves the public JSON and the store. Readers take a missing key as its default,
// so that records of earlier releases keep opening. A value of the wrong kind throws Error.

void to_json(Json& json, const Machine& machine);
void from_json(const Json& json, Machine& machine);
void to_json(Json& json, const Ceiling& ceiling);
void from_json(const Json& json, Ceiling& ceiling);
void to_json(Json& json, const Import& origin);
void from_json(const Json& json, Import& origin);
void to_json(Json& json, const Estimate& estimate);
void to_json(Json& json, const Case& spec);
void to_json(Json& json, const Plan& plan);
void from_json(const Json& json, Plan& plan);
void to_json(Json& json, const CaseResult& outcome);
void from_json(const Json& json, CaseResult& outcome);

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
