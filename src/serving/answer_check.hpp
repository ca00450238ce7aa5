#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agreement/comparator.hpp"
#include "serving/reply.hpp"
#include "support/fields.hpp"

namespace mlrace {

/// What a server should answer to one prompt.
struct ExpectedAnswer {
  /// The text so far, if a certain token is chosen next.
  struct Branch {
    std::string text;
    double margin = 0;  ///< Behind the likeliest token, relative to the size of the logits.
    bool ends = false;  ///< Whether the token ends the answer.
    MLRACE_FIELDS(text, margin, ends)
  };

  /// For each token of the greedy answer, the likeliest branches, the greedy one first.
  std::vector<std::vector<Branch>> steps;
  std::vector<double> embedding;
  std::vector<double> scores;

  MLRACE_FIELDS(steps, embedding, scores)
};

/// Checks servers' answers to the same few prompts: against the model's own, or where those are
/// not known, against the first server's.
class AnswerCheck {
 public:
  /// The prompts are answered with at most so many tokens.
  static constexpr int kTokens = 8;
  using Quoter = std::function<std::string(const std::string&)>;

  AnswerCheck(Strings prompts, std::vector<ExpectedAnswer> expected)
      : prompts_(std::move(prompts)), expected_(std::move(expected)) {}

  [[nodiscard]] const Strings& prompts() const { return prompts_; }

  /// `replies` has one for each prompt, and those that failed are passed over. `limit` is on the
  /// relative error of logits or embeddings, and `is_exact` if the server should be in fp32.
  OutputCheck judge(const std::string& server, const std::vector<Reply>& replies, double limit,
                    bool is_exact, const Quoter& quote);
  /// The server that the others were held against, once another has agreed with it.
  [[nodiscard]] std::optional<std::string> confirmed_first() const {
    return is_first_confirmed_ ? first_ : std::nullopt;
  }

 private:
  [[nodiscard]] OutputCheck judge_by_first(const std::vector<Reply>& replies, bool is_exact,
                                           const Quoter& quote) const;

  Strings prompts_;
  std::vector<ExpectedAnswer> expected_;
  std::optional<std::string> first_;
  std::vector<Reply> first_replies_;
  double first_limit_ = 0;
  bool is_first_confirmed_ = false;
};

}  // namespace mlrace
