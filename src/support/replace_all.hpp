#pragma once

#include <array>
#include <string>

#include <re2/re2.h>

#include "support/error.hpp"

namespace mlrace {

/// Replaces the second group of each match by what `replacement` makes of it, and keeps the first.
template <typename Replacement>
void replace_all(std::string& text, const RE2& pattern, Replacement replacement) {
  // A broken pattern would match nothing, in silence.
  if (!pattern.ok()) throw Error("cannot search a text: {}", pattern.error());
  std::string replaced;
  std::size_t done = 0;
  std::array<re2::StringPiece, 3> match;
  while (done < text.size() &&
         pattern.Match(text, done, text.size(), RE2::UNANCHORED, match.data(), match.size())) {
    const auto start = static_cast<std::size_t>(match[2].data() - text.data());
    replaced += text.substr(done, start - done) + replacement(std::string(match[2]));
    done = start + match[2].size();
  }
  text = replaced + text.substr(done);
}

}  // namespace mlrace
