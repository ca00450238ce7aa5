#include "support/json.hpp"

#include <vector>

#include <fmt/format.h>

namespace mlrace {

// Copying and printing a value recurse, and each new key is looked for among the others.
std::optional<std::string> json_excess(std::string_view text) {
  constexpr std::size_t kDeepest = 100;
  constexpr int kMostKeys = 32'768;
  constexpr int kMostValues = 10'000'000;
  std::vector<int> keys;  // Of each open object or array.
  int values = 0;
  bool in_string = false;
  bool escaped = false;
  for (const char letter : text) {
    if (in_string) {
      in_string = escaped || letter != '"';
      escaped = !escaped && letter == '\\';
    } else if (letter == '"') {
      in_string = true;
    } else if (letter == '[' || letter == '{') {
      if (keys.size() == kDeepest) return fmt::format("it is nested more than {} deep", kDeepest);
      keys.push_back(0);
    } else if (keys.empty()) {
      continue;
    } else if (letter == ']' || letter == '}') {
      keys.pop_back();
    } else if (letter == ':' && ++keys.back() > kMostKeys) {
      return fmt::format("an object has more than {} keys", kMostKeys);
    } else if (letter == ',' && ++values > kMostValues) {
      return fmt::format("it has more than {} values", kMostValues);
    }
  }
  return std::nullopt;
}

Json parse_json(std::string_view text) {
  return Json::parse(json_excess(text) ? "" : text, nullptr, /*allow_exceptions=*/false);
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace mlrace
