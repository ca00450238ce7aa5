#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace mlrace {

/// What a later value of an option does to an earlier one, as a flag's does to a plan file's.
enum class Repeats { replace, add };

/// An option's key and its help. Each is a constant, so a misspelt one does not compile.
struct OptionSpec {
  std::string_view name;
  std::string_view placeholder;  ///< Empty for a switch.
  std::string_view group;
  std::string_view help;
  Repeats repeats = Repeats::replace;

  [[nodiscard]] constexpr bool is_switch() const { return placeholder.empty(); }

  /// The same key, with the help that it has in another command.
  [[nodiscard]] constexpr OptionSpec described_as(std::string_view other_placeholder,
                                                  std::string_view other_group,
                                                  std::string_view other_help) const {
    return {name, other_placeholder, other_group, other_help, repeats};
  }

  constexpr bool operator==(const OptionSpec& other) const { return name == other.name; }
};

/// What the user asked for, as typed. The getters throw InputError on a bad value.
class Options {
 public:
  Strings models;

  void set(const OptionSpec& option, Strings values);
  void erase(const OptionSpec& option);
  /// Notes that the option was read from a plan file, at "FILE:LINE".
  void set_origin(const OptionSpec& option, std::string place);
  [[nodiscard]] bool is_from_file(const OptionSpec& option) const {
    return origins_.contains(option.name);
  }

  /// These options with `other` laid over them.
  [[nodiscard]] Options with(const Options& other) const;

  /// Calls `read`, and puts the option's place in the plan file before any InputError.
  template <typename Read>
  // NOLINTNEXTLINE(modernize-use-nodiscard): `read` may return nothing.
  auto reading(const OptionSpec& option, Read read) const {
    try {
      return read();
    } catch (const InputError& error) {
      const auto origin = origins_.find(option.name);
      if (origin == origins_.end()) throw;
      throw InputError("{}: {}", origin->second, error.what());
    }
  }

  [[nodiscard]] bool has(const OptionSpec& option) const { return !all(option).empty(); }
  [[nodiscard]] Strings all(const OptionSpec& option) const;
  /// Of an option that may be given only once.
  [[nodiscard]] std::optional<std::string> text(const OptionSpec& option) const;

  [[nodiscard]] std::optional<std::int64_t> integer(const OptionSpec& option, std::int64_t least,
                                                    std::int64_t most) const;
  [[nodiscard]] std::optional<std::string> choice(const OptionSpec& option,
                                                  const Strings& choices) const;
  /// The enumerator that the value names.
  template <NamedEnum Enum>
  [[nodiscard]] std::optional<Enum> choice(const OptionSpec& option) const {
    const auto name = choice(option, all_names<Enum>());
    return name ? enum_named<Enum>(*name) : std::nullopt;
  }
  /// The one of `choices` that the value names.
  template <NamedValue Value>
  [[nodiscard]] std::optional<Value> choice(const OptionSpec& option,
                                            const std::vector<Value>& choices) const {
    const auto name = choice(option, names_of_all(choices));
    return name ? std::optional(Value::named(*name)) : std::nullopt;
  }
  [[nodiscard]] std::optional<double> amount(const OptionSpec& option) const;
  [[nodiscard]] std::optional<Seconds> duration(const OptionSpec& option) const;
  [[nodiscard]] std::optional<Bytes> bytes(const OptionSpec& option) const;
  [[nodiscard]] std::optional<double> percentage(const OptionSpec& option) const;
  [[nodiscard]] std::optional<double> fraction(const OptionSpec& option) const;

  // Comma-separated lists, without their repeats.

  [[nodiscard]] std::vector<int> counts(const OptionSpec& option, int most, int otherwise) const;
  [[nodiscard]] Strings choices(const OptionSpec& option, const Strings& choices) const;

 private:
  [[nodiscard]] Strings items(const OptionSpec& option) const;

  struct Given {
    Strings values;  // In the order given.
    Repeats repeats = Repeats::replace;
  };
  std::map<std::string, Given, std::less<>> given_;
  std::map<std::string, std::string, std::less<>> origins_;
};

}  // namespace mlrace
