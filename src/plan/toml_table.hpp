#pragma once

#include <optional>
#include <string>
#include <vector>

#include <toml++/toml.h>

#include "domain/study.hpp"
#include "support/files.hpp"

namespace mlrace {

/// Whether `key = []` means something, or is a slip.
enum class EmptyList { refused, allowed };

/// A table of a file that the user wrote. Every InputError that it throws gives the file and line.
class TomlTable {
 public:
  /// Reads a whole file.
  static toml::table parse(const Path& file);

  /// `table` must outlive this.
  explicit TomlTable(const toml::table& table) : table_(&table) {}

  /// In any letter case, and with "_" for "-".
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }
  /// "FILE:LINE" of the key, or else of the table.
  [[nodiscard]] std::string place(std::string_view key = "") const;
  /// Refuses any other key, and suggests the nearest of these.
  void allow_only(const Strings& keys) const;

  // An absent key reads as empty.

  /// A value or a list of them, each as it would be typed after a flag.
  [[nodiscard]] Strings texts(std::string_view key, EmptyList empty = EmptyList::refused) const;
  [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
  [[nodiscard]] bool is_true(std::string_view key) const;
  /// A table of positive numbers.
  [[nodiscard]] Figures figures(std::string_view key) const;
  /// As they are written.
  [[nodiscard]] Strings keys() const;
  [[nodiscard]] std::optional<TomlTable> table(std::string_view key) const;
  /// The tables written as [[key]].
  [[nodiscard]] std::vector<TomlTable> tables(std::string_view key) const;
  /// The tables written as [key.NAME], with their names.
  [[nodiscard]] std::vector<std::pair<std::string, TomlTable>> named_tables(
      std::string_view key) const;

 private:
  [[nodiscard]] const toml::node* find(std::string_view key) const;

  const toml::table* table_;
};

}  // namespace mlrace
