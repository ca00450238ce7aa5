#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "support/units.hpp"

namespace mlrace {

/// Reads lines of text as they arrive. A line ends with LF, CRLF or CR, and a byte order mark is no
/// part of the first. The worker's `text_lines` keeps the same rule.
class LineReader {
 public:
  static constexpr Bytes kLongestLine = 16 * kMiB;

  /// "-" is standard input. Throws InputError.
  explicit LineReader(const std::string& name);

  /// Empty at the end. A line that is too long is cut to one byte over kLongestLine, and the rest
  /// of it is passed over. Throws InputError.
  std::optional<std::string> next();
  /// Whether the next line has not arrived yet.
  [[nodiscard]] bool would_wait() const;
  /// Of the latest line, as in "line 3 of FILE".
  [[nodiscard]] std::string place() const;

 private:
  bool read_more();

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string buffer_;
  std::size_t start_ = 0;  // Of what is unread in the buffer.
  std::size_t lines_ = 0;
  bool follows_return_ = false;
};

}  // namespace mlrace
