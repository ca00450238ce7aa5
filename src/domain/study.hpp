#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/fields.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace mlrace {

/// What a plan's question asks for.
enum class QuestionKind {
  mean,       ///< Each contender's mean time over the cases that all ran.
  gain,       ///< How many times as fast the best of `of` is as the best of `over`.
  distilled,  ///< The time of each model in `of` as a share of its counterpart's in `over`.
  memory,     ///< Who runs out of memory first.
};
constexpr auto names_of(QuestionKind /*tag*/) {
  using enum QuestionKind;
  return std::to_array<EnumName<QuestionKind>>(
      {{mean, "mean"}, {gain, "gain"}, {distilled, "distilled"}, {memory, "memory"}});
}

using Figures = std::map<std::string, double>;

/// Something that a plan's summary is to answer. `of` and `over` name the two sides.
struct Question {
  QuestionKind kind = QuestionKind::mean;
  std::string title;
  Strings of;
  Strings over;
  std::string published;  ///< What the study found, in words.
  Figures figures;        ///< The same in numbers, by the row of the answer.

  MLRACE_FIELDS(kind, title, of, over, published, figures)
};

/// What a plan's summary is to answer, and what was published on it.
struct Study {
  std::string title;
  std::vector<Question> questions;
  std::map<std::string, Figures> published_ms;  ///< By workload, then by contender.

  MLRACE_FIELDS(title, questions, published_ms)
};

}  // namespace mlrace
