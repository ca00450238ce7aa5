#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agreement/compare_outputs.hpp"
#include "data/dataset.hpp"
#include "domain/head.hpp"
#include "domain/quality.hpp"
#include "heads/words.hpp"
#include "stats/paired_ratio.hpp"

namespace mlrace {

using heads::Entity;

/// An object in an image.
struct Box {
  std::int64_t label = 0;
  std::array<double, 4> corners{};  ///< Left, top, right and bottom, as shares of the image.

  bool operator==(const Box&) const = default;
};

/// Classes, tokens or neighbours, by their numbers.
using Numbers = std::vector<std::int64_t>;

/// A model's answer to one example, or its label. Each Scorer knows which it holds.
using Prediction = std::variant<Numbers, double, Strings, std::vector<float>, std::vector<Entity>,
                                std::vector<Box>>;
using Answers = std::vector<Prediction>;
using Tallies = std::vector<stats::Tally>;

/// Gives the text of each list of tokens.
using Detokenizer = std::function<Strings(const std::vector<Tokens>&)>;

struct Metric {
  std::string_view name;  ///< As the JSON has it.
  bool is_error = false;  ///< Whether less is better.
};

/// What a contender's answers are held against. Either may be null, but not both.
struct Standards {
  const Answers* labels = nullptr;
  const Answers* reference = nullptr;
  std::size_t candidates = 1;  ///< How many are graded, of which the best may be picked.
};

/// All that sets one kind of answer apart: how to read it from a model's output and from a label,
/// and how to score it.
class Scorer {
 public:
  explicit Scorer(Encoding encoding) : encoding_(std::move(encoding)) {}
  virtual ~Scorer() = default;

  /// Whether an example's output has a row for each of its positions, padding included.
  [[nodiscard]] virtual bool is_by_position() const { return false; }
  /// One output from those of a long example's windows.
  [[nodiscard]] virtual Output join_windows(std::vector<Output> windows) const;

  /// From the example's own part of the output. Throws Error if that has another shape.
  [[nodiscard]] virtual Prediction read(const Output& output, const Example& example) const = 0;
  /// Finishes answers that take more than one example's output. `first` is where the block starts.
  virtual void finish(std::span<Prediction> /*block*/, std::size_t /*first*/,
                      const Detokenizer& /*detokenize*/) const {}
  /// The example must have a label. Throws InputError if it is none that the model can give.
  [[nodiscard]] virtual Prediction label_of(const Example& example) const = 0;

  [[nodiscard]] virtual Metric metric(bool has_labels) const = 0;
  /// Each answer against its label, or else against the reference's answer.
  [[nodiscard]] virtual Tallies tally(const Answers& answers, const Answers& truths,
                                      bool are_labels) const = 0;
  /// For each example, whether the two give the same answer.
  [[nodiscard]] virtual std::vector<bool> are_same(const Answers& one, const Answers& other) const;
  /// Adds to a grade what the tallies do not tell.
  virtual void amend(Quality& /*quality*/, const Answers& /*answers*/,
                     const Standards& /*standards*/) const {}

  [[nodiscard]] virtual std::string show(const Prediction& answer,
                                         const Example& example) const = 0;
  /// What a changed answer is, where an answer itself would tell a reader nothing.
  [[nodiscard]] virtual std::optional<std::string_view> unreadable_answer() const {
    return std::nullopt;
  }

 protected:
  [[nodiscard]] const Encoding& encoding() const { return encoding_; }

 private:
  Encoding encoding_;
};

std::unique_ptr<Scorer> make_scorer(AnswerKind kind, const Encoding& encoding);

/// Where the blocks of so many answers end. They are of equal size, since an answer may depend on
/// its block.
std::vector<std::size_t> ends_of_blocks(std::size_t answers);
void finish_in_blocks(const Scorer& scorer, Answers& answers, const Detokenizer& detokenize);

/// Calls `combine` with each pair of answers, which must both hold a `Held`.
template <typename Held, typename Combine>
auto for_each_pair(const Answers& one, const Answers& other, Combine combine) {
  std::vector<std::invoke_result_t<Combine, const Held&, const Held&>> results;
  results.reserve(one.size());
  for (std::size_t index = 0; index < one.size(); ++index)
    results.push_back(combine(std::get<Held>(one[index]), std::get<Held>(other[index])));
  return results;
}

/// Throws Error unless the output has `rank` axes, and a last one of `width` where that is given.
void require_shape(const Output& output, std::size_t rank, std::optional<std::size_t> width = {});
heads::Words words_of(const Example& example);

/// The position of the largest value in each row of the last axis.
Numbers argmax_by_row(const Output& output);

}  // namespace mlrace
