#include "support/words.hpp"

#include <array>

#include <utf8proc.h>

namespace mlrace {
namespace {

constexpr utf8proc_int32_t kDropped = -1;

// Stray bytes are dropped too.
template <typename Change>
std::string change_letters(std::string_view text, Change change) {
  std::string changed;
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &letter);
    text.remove_prefix(size > 0 ? static_cast<std::size_t>(size) : 1);
    letter = size > 0 ? change(letter) : kDropped;
    if (letter == kDropped) continue;
    std::array<utf8proc_uint8_t, 4> bytes{};
    changed.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(letter, bytes.data()));
  }
  return changed;
}

utf8proc_int32_t as_in_a_plain_word(utf8proc_int32_t letter) {
  const utf8proc_category_t category = utf8proc_category(letter);
  if (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO) return kDropped;
  const bool is_space = category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC;
  return is_space ? ' ' : utf8proc_tolower(letter);
}

}  // namespace

std::string fold_case(std::string_view text) { return change_letters(text, utf8proc_tolower); }

Strings plain_words(std::string_view text) {
  return split(change_letters(text, as_in_a_plain_word), ' ');
}

}  // namespace mlrace
