#include "support/text.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include <fmt/core.h>
#include <utf8proc.h>

namespace mlrace {
namespace {

struct Character {
  std::optional<char32_t> code;  // Empty for a byte that is not UTF-8.
  std::size_t size = 1;
};

Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     std::ssize(text), &code);
  if (size < 0) return {};
  return {static_cast<char32_t>(code), static_cast<std::size_t>(size)};
}

// Not wcwidth, which depends on the locale. A control character counts, as it is shown escaped.
std::size_t columns_of(char32_t code) {
  const auto point = static_cast<utf8proc_int32_t>(code);
  if (utf8proc_category(point) == UTF8PROC_CATEGORY_CC) return 1;
  return static_cast<std::size_t>(utf8proc_charwidth(point));
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replace = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replace, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (const auto part = trim(text.substr(0, end)); !part.empty()) parts.emplace_back(part);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string enumerate(std::span<const std::string> parts, std::string_view conjunction) {
  if (parts.size() < 2) return join(parts, "");
  return fmt::format("{} {} {}", join(parts.first(parts.size() - 1), ", "), conjunction,
                     parts.back());
}

std::string count_of(std::size_t count, std::string_view noun) {
  if (count == 1) return fmt::format("1 {}", noun);
  return fmt::format("{} {}{}", count, noun, noun.ends_with("ch") ? "es" : "s");
}

std::size_t count_characters(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  const utf8proc_ssize_t count =
      utf8proc_decompose(bytes, std::ssize(text), nullptr, 0, UTF8PROC_STABLE);
  return static_cast<std::size_t>(std::max<utf8proc_ssize_t>(count, 0));
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const auto [code, size] = first_character(text);
    if (!code) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [code, size] = first_character(text);
    if (code == U'\n') {
      shown += "\\n";
    } else if (!code || *code < 0x20 || (*code >= 0x7F && *code < 0xA0)) {
      const unsigned value = code.value_or(static_cast<unsigned char>(text.front()));
      shown += fmt::format("\\x{:02x}", value);
    } else if ((*code >= 0x2028 && *code <= 0x202E) || (*code >= 0x2066 && *code <= 0x2069)) {
      // These break the line, or reverse the figures that follow on it.
      shown += fmt::format("\\u{:04x}", static_cast<unsigned>(*code));
    } else {
      shown += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return shown;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const auto [code, size] = first_character(text);
    width += columns_of(code.value_or(U'?'));
    text.remove_prefix(size);
  }
  return width;
}

std::string shorten(std::string_view text, std::size_t width) {
  constexpr std::string_view kEllipsis = "...";
  if (display_width(text) <= width) return std::string(text);
  std::size_t end = 0;
  for (std::size_t used = kEllipsis.size(); end < text.size();) {
    const auto [code, size] = first_character(text.substr(end));
    used += columns_of(code.value_or(U'?'));
    if (used > width) break;
    end += size;
  }
  return std::string(text.substr(0, end)).append(kEllipsis);
}

std::string shell_quote(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) {
    return std::string(text);
  }
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string suggest(std::string_view word, std::span<const std::string> choices) {
  const std::string lower = lowercase(word);
  // Among equals, the same letters in another order are the likelier slip.
  const auto distance = [&](const std::string& choice) {
    return std::pair(edit_distance(lower, choice), !std::ranges::is_permutation(lower, choice));
  };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest == choices.end()) return "there is nothing to choose from";
  if (distance(*nearest).first <= std::max<std::size_t>(2, word.size() / 3)) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  return "choose from " + enumerate(choices, "or");
}

}  // namespace mlrace
