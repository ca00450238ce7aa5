#pragma once

#include <array>
#include <string>

#include "support/fields.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace mlrace {

/// What a whole model answers with. `quality/` knows how to read and to score each.
enum class AnswerKind {
  one_class,
  classes,
  score,
  scores,
  outputs,
  entities,
  span,
  embedding,
  boxes,
  ctc,
  text
};
constexpr auto names_of(AnswerKind /*tag*/) {
  using enum AnswerKind;
  return std::to_array<EnumName<AnswerKind>>({{one_class, "class"},
                                              {classes, "classes"},
                                              {score, "score"},
                                              {scores, "scores"},
                                              {outputs, "outputs"},
                                              {entities, "entities"},
                                              {span, "span"},
                                              {embedding, "embedding"},
                                              {boxes, "boxes"},
                                              {ctc, "ctc"},
                                              {text, "text"}});
}

/// What makes a score of a logit, where that is no softmax.
enum class Activation { none, sigmoid, tanh };

constexpr auto names_of(Activation /*tag*/) {
  using enum Activation;
  return std::to_array<EnumName<Activation>>(
      {{none, "none"}, {sigmoid, "sigmoid"}, {tanh, "tanh"}});
}

/// What a model does when it runs whole.
struct Head {
  std::string name;  ///< For people: "text classification".
  AnswerKind answer = AnswerKind::one_class;
  Strings labels;                 ///< The classes' names, in the order of their numbers.
  bool has_mixed_shapes = false;  ///< Whether its inputs' shapes differ from example to example.
  bool pads_exactly = false;      ///< Whether padding leaves its answers as they are.
  Activation activation = Activation::none;
  std::string judged_in;  ///< The environment of the model's own library, if not the reference's.

  /// Whether it makes its answer token by token, in a loop that only some stacks can run.
  [[nodiscard]] bool generates() const { return answer == AnswerKind::text; }
  MLRACE_FIELDS(name, answer, labels, pads_exactly, activation, judged_in)
};

}  // namespace mlrace
