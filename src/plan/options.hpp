#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace mlrace {

struct OptionSpec {
  std::string_view name;
  std::string_view placeholder;  ///< Empty for a switch.
  std::string_view group;
  std::string_view help;
};

constexpr OptionSpec kSlowerOption{"fail-if-slower", "PERCENT", "Gate",
                                   "Exit with 3 on an established slowdown of more than this"};
constexpr OptionSpec kLargerOption{"fail-if-larger", "PERCENT", "Gate",
                                   "Exit with 3 if peak memory grows by more than this"};

/// The options that describe a run. This is their one list: the command line is built from it.
std::span<const OptionSpec> run_options();

/// What the user asked for, as typed. The getters throw InputError on a bad value.
class Options {
 public:
  Strings models;
  std::map<std::string, Strings, std::less<>> values;       ///< By option name, in the order given.
  std::map<std::string, std::string, std::less<>> origins;  ///< "FILE:LINE" of those from a plan.

  /// These options with `other` laid over them: its values replace ours, or add to a contender's.
  [[nodiscard]] Options with(const Options& other) const;

  /// Calls `read`, and puts the option's place in the plan file before any InputError.
  template <typename Read>
  // NOLINTNEXTLINE(modernize-use-nodiscard): `read` may return nothing.
  auto reading(std::string_view name, Read read) const {
    try {
      return read();
    } catch (const InputError& error) {
      const auto origin = origins.find(name);
      if (origin == origins.end()) throw;
      throw InputError("{}: {}", origin->second, error.what());
    }
  }

  [[nodiscard]] bool has(std::string_view name) const { return !all(name).empty(); }
  [[nodiscard]] Strings all(std::string_view name) const;
  /// Of an option that may be given only once.
  [[nodiscard]] std::optional<std::string> text(std::string_view name) const;

  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view name, std::int64_t least,
                                                    std::int64_t most) const;
  [[nodiscard]] std::optional<std::string> choice(std::string_view name,
                                                  const Strings& choices) const;
  [[nodiscard]] std::optional<Seconds> duration(std::string_view name) const;
  [[nodiscard]] std::optional<Bytes> bytes(std::string_view name) const;
  [[nodiscard]] std::optional<double> percentage(std::string_view name) const;
  [[nodiscard]] std::optional<double> fraction(std::string_view name) const;

  // Comma-separated lists, without their repeats.

  [[nodiscard]] std::vector<int> counts(std::string_view name, int most, int otherwise) const;
  [[nodiscard]] Strings choices(std::string_view name, const Strings& choices) const;

 private:
  [[nodiscard]] Strings items(std::string_view name) const;
};

}  // namespace mlrace
