#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "names.hpp"
#include "text.hpp"

namespace mlrace {

enum class QuestionKind {
  mean,       ///< Each contender's mean time over the cases that all ran.
  gain,       ///< How many times as fast the best of `of` is as the best of `over`.
  distilled,  ///< The time of each model in `of` as a share of its counterpart's in `over`.
  memory,     ///< Who runs out of memory first.
};
constexpr auto names_of(QuestionKind /*tag*/) {
  return std::to_array<std::string_view>({"mean", "gain", "distilled", "memory"});
}

using Figures = std::map<std::string, double>;

struct Question {
  QuestionKind kind = QuestionKind::mean;
  std::string title;
  Strings of;
  Strings over;
  std::string published;  ///< What the study found, in words.
  Figures figures;        ///< The same in numbers, by the row of the answer.
};

/// What a plan's summary is to answer, and what was published on it.
struct Study {
  std::string title;
  std::vector<Question> questions;
  std::map<std::string, Figures> published_ms;  ///< By workload, then by contender.
};

}  // namespace mlrace
