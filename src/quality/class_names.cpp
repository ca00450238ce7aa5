#include "quality/class_names.hpp"

#include <algorithm>

#include "support/words.hpp"

namespace mlrace {
namespace {

// A spreadsheet may have saved 1 as 1.0.
std::optional<std::int64_t> whole_number_in(std::string_view text) {
  text = trim(text);
  if (text.ends_with(".0")) text.remove_suffix(2);
  return parse_integer(text);
}

// A folder's name has underscores for spaces.
std::string key_of(std::string name) {
  if (const auto number = whole_number_in(name)) return std::to_string(*number);
  std::ranges::replace(name, '_', ' ');
  return fold_case(trim(name));
}

}  // namespace

InputError bad_label(const Encoding& encoding, const Example& example, std::string_view fault) {
  return InputError{"{} of {} {}", example.place, encoding.name, fault};
}

const std::string& only_label(const Encoding& encoding, const Example& example) {
  if (example.label && example.label->size() == 1) return example.label->front();
  throw bad_label(encoding, example, "has a list of labels, where the model gives one; keep one");
}

ClassNames::ClassNames(const Encoding& encoding) : encoding_(encoding) {
  for (std::int64_t number = 0; const std::string& name : encoding.labels) {
    by_name_.emplace(key_of(name), number);
    for (const std::string& synonym : split(name, ','))
      by_synonym_.emplace(key_of(synonym), number);
    has_numerals_ = has_numerals_ || whole_number_in(name);
    ++number;
  }
}

std::int64_t ClassNames::number_of(const std::string& label, const Example& example) const {
  constexpr std::size_t kLongestQuote = 40;
  constexpr std::size_t kMostListed = 20;
  const std::string quoted = shorten(label, kLongestQuote);
  for (const auto* names : {&by_name_, &by_synonym_}) {
    const auto [first, last] = names->equal_range(key_of(label));
    if (first == last) continue;
    if (std::next(first) == last) return first->second;
    throw bad_label(encoding_, example,
                    fmt::format("has the label '{}', which names the classes {} and {}; give the "
                                "number of one",
                                quoted, first->second, std::next(first)->second));
  }
  // Where names are numerals, such as stars from 1 to 5, a number would be ambiguous.
  const auto number = has_numerals_ ? std::nullopt : whole_number_in(label);
  if (number && *number >= 0 && std::cmp_less(*number, size())) return *number;

  const std::string names = size() > kMostListed ? "the names in its config's id2label"
                                                 : enumerate(encoding_.labels, "or");
  throw bad_label(encoding_, example,
                  fmt::format("has the label '{}', which the model does not know; use {}{}", quoted,
                              names, has_numerals_ ? "" : fmt::format(", or 0 to {}", size() - 1)));
}

}  // namespace mlrace
