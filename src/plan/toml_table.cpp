#include "plan/toml_table.hpp"

#include <algorithm>
#include <cmath>

#include "support/error.hpp"

namespace mlrace {
namespace {

std::string place_of(const toml::source_region& source) {
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

std::string plain(std::string_view key) {
  std::string name = lowercase(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

[[noreturn]] void reject(const toml::node& node, std::string_view key, std::string_view expected) {
  throw InputError("{}: {} must be {}", place_of(node.source()), key, expected);
}

std::string as_text(const toml::node& node, std::string_view key) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  reject(node, key, "a text or a number");
}

const toml::table& as_table(const toml::node& node, std::string_view key, std::string_view form) {
  if (!node.is_table()) reject(node, key, form);
  return *node.as_table();
}

}  // namespace

toml::table TomlTable::parse(const Path& file) {
  // The library bounds how deep values nest, but not keys such as a.b.c, and it recurses on both.
  constexpr int kMostDots = 5'000;
  const std::string text = read_text_file(file, kMiB);
  if (std::ranges::count(text, '.') > kMostDots) {
    throw InputError("{} has more than {} dots, which may nest too deeply; split it", file.string(),
                     kMostDots);
  }
  try {
    return toml::parse(text, file.string());
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: this is not valid TOML: {}", file.string(), error.source().begin.line,
                     error.description());
  }
}

const toml::node* TomlTable::find(std::string_view key) const {
  for (const auto& [name, node] : *table_) {
    if (plain(name) == plain(key)) return &node;
  }
  return nullptr;
}

std::string TomlTable::place(std::string_view key) const {
  return place_of(has(key) ? find(key)->source() : table_->source());
}

void TomlTable::allow_only(const Strings& keys) const {
  for (const auto& [name, node] : *table_) {
    const std::string key = plain(name);
    if (std::ranges::count(keys, key, plain) == 0) {
      throw InputError("{}: the key '{}' is not known here; {}", place_of(node.source()),
                       name.str(), suggest(key, keys));
    }
    if (find(key) != &node) {
      throw InputError("{}: {} is given twice; keep one", place_of(node.source()), key);
    }
  }
}

Strings TomlTable::keys() const {
  Strings keys;
  for (const auto& [name, node] : *table_) keys.emplace_back(name.str());
  return keys;
}

Strings TomlTable::texts(std::string_view key, EmptyList empty) const {
  const toml::node* node = find(key);
  if (node == nullptr) return {};
  if (!node->is_array()) return {as_text(*node, key)};
  if (node->as_array()->empty() && empty == EmptyList::refused)
    reject(*node, key, "given a value, or left out");
  Strings items;
  for (const toml::node& item : *node->as_array()) items.push_back(as_text(item, key));
  return items;
}

std::optional<std::string> TomlTable::text(std::string_view key) const {
  return has(key) ? std::optional(as_text(*find(key), key)) : std::nullopt;
}

bool TomlTable::is_true(std::string_view key) const {
  const toml::node* node = find(key);
  if (node != nullptr && !node->is_boolean()) reject(*node, key, "true or false");
  return node != nullptr && node->value_or(false);
}

Figures TomlTable::figures(std::string_view key) const {
  Figures figures;
  if (!has(key)) return figures;
  for (const auto& [name, node] : as_table(*find(key), key, "a table of numbers")) {
    const double figure = node.value_or(0.0);
    if (!std::isfinite(figure) || figure <= 0) reject(node, name, "a positive number");
    figures.emplace(name, figure);
  }
  return figures;
}

std::optional<TomlTable> TomlTable::table(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  return TomlTable(as_table(*find(key), key, "a table"));
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
  std::vector<TomlTable> tables;
  const toml::node* node = find(key);
  if (node == nullptr) return tables;
  if (!node->is_array_of_tables()) reject(*node, key, fmt::format("written as [[{}]]", key));
  for (const toml::node& item : *node->as_array()) tables.emplace_back(*item.as_table());
  return tables;
}

std::vector<std::pair<std::string, TomlTable>> TomlTable::named_tables(std::string_view key) const {
  std::vector<std::pair<std::string, TomlTable>> tables;
  if (!has(key)) return tables;
  const std::string form = fmt::format("written as [{}.\"NAME\"]; list names in {}s", key, key);
  for (const auto& [name, node] : as_table(*find(key), key, form)) {
    tables.emplace_back(name, TomlTable(as_table(node, key, form)));
  }
  return tables;
}

}  // namespace mlrace
