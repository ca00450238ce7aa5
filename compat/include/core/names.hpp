#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace mlrace {

// An enum gets its public spelling from an overload `names_of(Enum)`, which returns the names in
// the order of the enumerators.

template <typename Enum>
concept NamedEnum = requires(Enum value) { names_of(value); };

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> enum_named(std::string_view name) {
  const auto names = names_of(Enum{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names.at(index) == name) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

}  // namespace mlrace
