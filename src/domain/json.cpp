#include "domain/json.hpp"

#include <concepts>
#include <utility>

#include "domain/json_fields.hpp"
#include "domain/settings.hpp"
#include "support/error.hpp"
#include "support/json.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

using json_fields::fields;

template <typename Value, template <typename...> typename Template>
constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Arguments>
constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <typename Value>
concept Record = requires(Value value) { fields(value, [](const char*, auto&) {}); };

template <typename Value>
Json encode(const Value& value) {
  if constexpr (Record<Value>) {
    Json json = Json::object();
    fields(value, [&](const char* key, const auto& member) { json[key] = encode(member); });
    return json;
  } else if constexpr (kIsA<Value, std::vector>) {
    Json json = Json::array();
    for (const auto& item : value) json.push_back(encode(item));
    return json;
  } else if constexpr (kIsA<Value, std::map>) {
    Json json = Json::object();
    for (const auto& [key, item] : value) json[key] = encode(item);
    return json;
  } else if constexpr (kIsA<Value, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (kIsA<Value, std::variant>) {
    return std::visit([](const auto& held) { return Json(held); }, value);
  } else if constexpr (NamedEnum<Value> || NamedValue<Value>) {
    return name_of(value);
  } else if constexpr (std::same_as<Value, Seconds>) {
    return value.count();
  } else {
    return value;
  }
}

void expect(bool holds, const Json& json, std::string_view kind) {
  if (!holds) throw Error("{} is not {}", shorten(dump_json(json), 40), kind);
}

template <typename Value>
void decode(const Json& json, Value& value);

template <typename Value>
void decode_member(const Json& json, const char* key, Value& member) {
  const auto found = json.find(key);
  if (found == json.end()) return;
  try {
    decode(*found, member);
  } catch (const Error& error) {
    throw Error("{}: {}", key, error.what());
  }
}

template <typename Value>
void decode_plain(const Json& json, Value& value) {
  if constexpr (std::same_as<Value, std::string>) {
    expect(json.is_string(), json, "text");
  } else if constexpr (std::same_as<Value, bool>) {
    expect(json.is_boolean(), json, "true or false");
  } else if constexpr (std::integral<Value>) {
    expect(json.is_number_integer() && json.get<double>() >= 0 &&
               std::in_range<Value>(json.get<std::uint64_t>()),
           json, "a count");
  } else {
    expect(json.is_number(), json, "a number");
  }
  json.get_to(value);
}

template <typename Value>
void decode(const Json& json, Value& value) {
  if constexpr (Record<Value>) {
    expect(json.is_object(), json, "an object");
    fields(value, [&](const char* key, auto& member) { decode_member(json, key, member); });
  } else if constexpr (kIsA<Value, std::vector>) {
    expect(json.is_array(), json, "a list");
    value.clear();
    for (const Json& item : json) decode(item, value.emplace_back());
  } else if constexpr (kIsA<Value, std::optional>) {
    value.reset();
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (std::same_as<Value, Settings>) {
    value = settings_from(json);
  } else if constexpr (kIsA<Value, std::map>) {
    expect(json.is_object(), json, "an object");
    for (const auto& [key, item] : json.items()) decode(item, value[key]);
  } else if constexpr (NamedValue<Value>) {
    expect(json.is_string(), json, "text");
    value = Value::named(json.get<std::string>());
  } else if constexpr (NamedEnum<Value>) {
    expect(json.is_string(), json, "text");
    const auto named = enum_named<Value>(json.get<std::string>());
    if (!named) throw Error("unknown value {}; a newer mlrace may have written it", json.dump());
    value = *named;
  } else if constexpr (std::same_as<Value, Seconds>) {
    value = Seconds(json.get<double>());
  } else {
    decode_plain(json, value);
  }
}

}  // namespace

Settings settings_from(const Json& json) {
  Settings settings;
  for (const auto& [key, value] : json.items()) {
    if (value.is_boolean()) {
      settings[key] = value.get<bool>();
    } else if (value.is_number_integer()) {
      settings[key] = value.get<std::int64_t>();
    } else if (value.is_number()) {
      settings[key] = value.get<double>();
    } else if (!value.is_null()) {
      settings[key] = value.is_string() ? value.get<std::string>() : dump_json(value);
    }
  }
  return settings;
}

Json settings_to_json(const Settings& settings) { return encode(settings); }

void to_json(Json& json, const Machine& machine) { json = encode(machine); }
void from_json(const Json& json, Machine& machine) { decode(json, machine); }
void to_json(Json& json, const Ceiling& ceiling) { json = encode(ceiling); }
void from_json(const Json& json, Ceiling& ceiling) { decode(json, ceiling); }
void to_json(Json& json, const Import& origin) { json = encode(origin); }
void from_json(const Json& json, Import& origin) { decode(json, origin); }
void to_json(Json& json, const Estimate& estimate) { json = encode(estimate); }
void to_json(Json& json, const Quality& quality) { json = encode(quality); }
void to_json(Json& json, const Case& spec) { json = encode(spec); }
void to_json(Json& json, const Plan& plan) { json = encode(plan); }
void from_json(const Json& json, Plan& plan) { decode(json, plan); }

// An explanation's keys stand among the case's own.
void to_json(Json& json, const CaseResult& outcome) {
  json = encode(outcome);
  if (!outcome.explanation) return;
  json.update(encode(*outcome.explanation));
  for (const Result& result : outcome.results) json["diverges_at"][result.name] = nullptr;
  for (const auto& [contender, divergence] : outcome.explanation->divergence) {
    if (divergence.first) json["diverges_at"][contender] = divergence.first->name;
  }
}

void from_json(const Json& json, CaseResult& outcome) {
  decode(json, outcome);
  if (json.contains("parts")) decode(json, outcome.explanation.emplace());
}

}  // namespace mlrace
