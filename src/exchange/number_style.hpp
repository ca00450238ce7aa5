#pragma once

#include <optional>
#include <string>

namespace mlrace {

/// Reads the numbers of one file, which may have a decimal point or a decimal comma.
class NumberStyle {
 public:
  /// `mark` is '.' or ',' if the user has said which.
  explicit NumberStyle(std::optional<char> mark) : mark_(mark) {}

  /// Takes the decimal mark from the first cell that can be read in only one way.
  void learn_from(const std::string& cell);
  /// Settles on `mark`, if no cell has.
  void presume(char mark) { mark_ = mark_.value_or(mark); }

  /// Throws Error if the cell is not a number in this style, or could be two.
  [[nodiscard]] double read(const std::string& cell) const;

 private:
  std::optional<char> mark_;
};

}  // namespace mlrace
