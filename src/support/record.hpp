#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "support/error.hpp"
#include "support/fields.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace mlrace {

template <typename Value, template <typename...> typename Template>
constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Arguments>
constexpr bool kIsA<Template<Arguments...>, Template> = true;

/// A type that lists its fields as support/fields.hpp describes.
template <typename Value>
concept Record = requires(Value& value) { Value::fields(value, [](const char*, auto&&) {}); };

template <typename Value>
Json encode(const Value& value) {
  if constexpr (Record<Value>) {
    Json json = Json::object();
    Value::fields(value, [&](const char* key, const auto& member) { json[key] = encode(member); });
    return json;
  } else if constexpr (kIsA<Value, std::vector>) {
    Json json = Json::array();
    for (const auto& item : value) json.push_back(encode(item));
    return json;
  } else if constexpr (kIsA<Value, std::map>) {
    Json::object_t object;
    for (const auto& [key, item] : value) object.emplace_back(key, encode(item));
    return object;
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

inline void expect_json(bool holds, const Json& json, std::string_view kind) {
  if (!holds) throw Error("{} is not {}", shorten(dump_json(json), 40), kind);
}

template <typename Value>
void decode_plain(const Json& json, Value& value) {
  if constexpr (std::same_as<Value, std::string> || std::same_as<Value, Path>) {
    expect_json(json.is_string(), json, "text");
  } else if constexpr (std::same_as<Value, bool>) {
    expect_json(json.is_boolean(), json, "true or false");
  } else if constexpr (std::same_as<Value, std::int64_t>) {
    expect_json(json.is_number_integer(), json, "a whole number");
  } else if constexpr (std::integral<Value>) {
    expect_json(json.is_number_integer() && json.get<double>() >= 0 &&
                    std::in_range<Value>(json.get<std::uint64_t>()),
                json, "a count");
  } else if constexpr (std::floating_point<Value>) {
    expect_json(json.is_number(), json, "a number");
  }
  value = json.get<Value>();
}

/// Into a variant of JSON's four plain types. A nested value is kept as its text.
template <typename Scalar>
void decode_scalar(const Json& json, Scalar& value) {
  if (json.is_boolean()) {
    value = json.get<bool>();
  } else if (json.is_number_integer()) {
    value = json.get<std::int64_t>();
  } else if (json.is_number()) {
    value = json.get<double>();
  } else {
    value = json.is_string() ? json.get<std::string>() : dump_json(json);
  }
}

template <typename Value>
void decode(const Json& json, Value& value);

template <Record Value>
void decode_record(const Json& json, Value& value) {
  expect_json(json.is_object(), json, "an object");
  Value::fields(value, [&](const char* key, auto& member) {
    try {
      if (const auto found = json.find(key); found != json.end()) decode(*found, member);
    } catch (const Error& error) {
      throw Error("{}: {}", key, error.what());
    }
  });
}

/// A missing key leaves its member as it is, so that the records of earlier releases keep opening.
/// A value of the wrong kind throws Error.
template <typename Value>
void decode(const Json& json, Value& value) {
  if constexpr (Record<Value>) {
    decode_record(json, value);
  } else if constexpr (kIsA<Value, std::vector>) {
    expect_json(json.is_array(), json, "a list");
    value.clear();
    for (const Json& item : json) decode(item, value.emplace_back());
  } else if constexpr (kIsA<Value, std::optional>) {
    value.reset();
    if (!json.is_null()) decode(json, value.emplace(typename Value::value_type()));
  } else if constexpr (kIsA<Value, std::map>) {
    expect_json(json.is_object(), json, "an object");
    for (const auto& [key, item] : json.items()) {
      if (!item.is_null() || kIsA<typename Value::mapped_type, std::optional>)
        decode(item, value[key]);
    }
  } else if constexpr (kIsA<Value, std::variant>) {
    decode_scalar(json, value);
  } else if constexpr (NamedValue<Value>) {
    expect_json(json.is_string(), json, "text");
    value = Value::named(json.get<std::string>());
  } else if constexpr (NamedEnum<Value>) {
    expect_json(json.is_string(), json, "text");
    const auto named = enum_named<Value>(json.get<std::string>());
    if (!named) throw Error("unknown value {}; a newer mlrace may have written it", json.dump());
    value = *named;
  } else if constexpr (std::same_as<Value, Seconds>) {
    value = Seconds(json.get<double>());
  } else {
    decode_plain(json, value);
  }
}

template <typename Value>
Value decoded(const Json& json) {
  Value value{};
  decode(json, value);
  return value;
}

template <typename Value>
Value read_record(const Path& file) {
  return decoded<Value>(parse_json(read_text_file(file)));
}

/// The message that sends a type which is declared with MLRACE_REQUEST.
template <typename Request>
Json message_of(const Request& request) {
  Json message{{"op", request.op}};
  message.update(encode(request));
  return message;
}

}  // namespace mlrace
