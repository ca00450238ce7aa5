#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mlrace {

using Strings = std::vector<std::string>;
using StringMap = std::map<std::string, std::string>;

std::string_view trim(std::string_view text);
/// Of ASCII letters only, so that the locale has no say.
std::string lowercase(std::string_view text);
/// The trimmed parts of `text`, without the empty ones.
Strings split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
/// "a", "a and b", "a, b and c".
std::string enumerate(std::span<const std::string> parts, std::string_view conjunction = "and");
/// "1 round", "2 rounds".
std::string count_of(std::size_t count, std::string_view noun);
/// Whether `item` is among `list`.
template <std::ranges::input_range List, typename Item>
bool contains(const List& list, const Item& item) {
  return std::find(std::ranges::begin(list), std::ranges::end(list), item) !=
         std::ranges::end(list);
}

bool is_utf8(std::string_view text);
/// Of a text in UTF-8.
std::size_t count_characters(std::string_view text);
/// `text` with control characters and stray bytes spelt as escapes, so that it stays on one line
/// and cannot steer a terminal.
std::string printable(std::string_view text);
/// How many terminal columns `text` takes.
std::size_t display_width(std::string_view text);
/// `text` cut to `width` columns at most, with "..." where it was cut.
std::string shorten(std::string_view text, std::size_t width);
/// `text` as one word of a POSIX shell.
std::string shell_quote(std::string_view text);

/// The next step after a misspelt `word`: "did you mean 'x'?", or else the list of choices.
std::string suggest(std::string_view word, std::span<const std::string> choices);

inline bool is_url(std::string_view text) { return text.find("://") != std::string_view::npos; }

}  // namespace mlrace
