#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mlrace {

/// An enumerator with its public spelling. An enum lists these in an overload `names_of(Enum)`.
template <typename Enum>
struct EnumName {
  Enum value;
  std::string_view name;
};

template <typename Enum>
concept NamedEnum = requires(Enum value) { names_of(value); };

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  for (const EnumName<Enum>& entry : names_of(value)) {
    if (entry.value == value) return entry.name;
  }
  return {};
}

/// The enumerator that is spelt `name`, if there is one.
template <NamedEnum Enum>
constexpr std::optional<Enum> enum_named(std::string_view name) {
  for (const EnumName<Enum>& entry : names_of(Enum{})) {
    if (entry.name == name) return entry.value;
  }
  return std::nullopt;
}

/// A value that is no plain enum, but is likewise read from a name and written as one.
template <typename Value>
concept NamedValue = requires(const Value& value) {
  Value::named("");
  value.name();
};

template <NamedValue Value>
std::string name_of(const Value& value) {
  return value.name();
}

/// The spelling of each of `values`.
template <typename Value>
std::vector<std::string> names_of_all(const std::vector<Value>& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const Value& value : values) names.emplace_back(name_of(value));
  return names;
}

/// The spellings of all the enumerators.
template <NamedEnum Enum>
std::vector<std::string> all_names() {
  std::vector<std::string> names;
  for (const EnumName<Enum>& entry : names_of(Enum{})) names.emplace_back(entry.name);
  return names;
}

}  // namespace mlrace
