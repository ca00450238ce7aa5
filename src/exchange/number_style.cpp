#include "exchange/number_style.hpp"

#include <charconv>

#include <re2/re2.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

std::optional<double> read_with(char mark, std::string cell) {
  static const RE2 number(R"(\+?([1-9]\d{0,2}([, ']\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?)");
  if (mark == ',') {
    for (char& letter : cell) {
      if (letter == ',' || letter == '.') letter = letter == ',' ? '.' : ',';
    }
  }
  if (!RE2::FullMatch(cell, number)) return std::nullopt;
  if (cell.starts_with('+')) cell.erase(0, 1);
  std::erase_if(cell, [](char letter) { return letter == ',' || letter == ' ' || letter == '\''; });
  double value = 0;
  const auto [rest, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return error == std::errc{} ? std::optional(value) : std::nullopt;
}

}  // namespace

void NumberStyle::learn_from(const std::string& cell) {
  if (mark_) return;
  const bool takes_point = read_with('.', cell).has_value();
  if (takes_point != read_with(',', cell).has_value()) mark_ = takes_point ? '.' : ',';
}

double NumberStyle::read(const std::string& cell) const {
  const char mark = mark_.value_or('.');
  const auto value = read_with(mark, cell);
  const auto other = read_with(mark == '.' ? ',' : '.', cell);
  const std::string shown = shorten(cell, 40);
  if (!value && !other) throw Error("'{}' is not a plain number of 0 or more, nor N/A", shown);
  if (!value) {
    throw Error("'{}' lacks the decimal {} of the other numbers; write them all one way", shown,
                mark == '.' ? "point" : "comma");
  }
  if (!mark_ && value != other) {
    throw Error("'{}' is ambiguous: {} or {}; pass --decimal point or --decimal comma", shown,
                *value, other.value_or(0));
  }
  return *value;
}

}  // namespace mlrace
