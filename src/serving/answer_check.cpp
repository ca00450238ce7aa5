#include "serving/answer_check.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

namespace mlrace {
namespace {

// Servers differ in the space before an answer, and in how they spell a part of a character.
std::string plain_form(const std::string& text) {
  std::string plain = boost::replace_all_copy(text, "\uFFFD", "");
  plain.erase(0, plain.find_first_not_of(" \n"));
  // A chat server that sets the reasoning apart leaves out the tag that opens it.
  constexpr std::string_view kThinks = "<think>";
  if (plain.starts_with(kThinks)) return plain_form(plain.substr(kThinks.size()));
  return plain;
}

bool follows(const std::string& answer, const ExpectedAnswer::Branch& branch) {
  const std::string text = plain_form(branch.text);
  return branch.ends ? trim(answer) == trim(text) : answer.starts_with(text);
}

// The margin of the token at which the answer leaves the greedy one; empty if it never does.
std::optional<double> margin_at_parting(const std::string& answer, const ExpectedAnswer& expected) {
  double least = HUGE_VAL;
  for (const auto& branches : expected.steps) {
    // The text alone may not tell the tokens, as "the" also begins "there", so any step counts.
    for (const auto& rival : std::span(branches).subspan(1)) {
      const bool is_a_prefix =
          plain_form(branches.front().text).starts_with(plain_form(rival.text));
      if (follows(answer, rival) &&
          (rival.ends || !is_a_prefix || !follows(answer, branches.front())))
        least = std::min(least, rival.margin);
    }
    if (!follows(answer, branches.front())) return least;
  }
  return std::nullopt;
}

// Between the directions alone, since some servers normalise an embedding and some do not.
double distance_between(const std::vector<double>& one, const std::vector<double>& other) {
  if (one.size() != other.size()) return HUGE_VAL;
  const auto dot = [](const auto& left, const auto& right) {
    return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
  };
  const double cosine = dot(one, other) / std::sqrt(dot(one, one) * dot(other, other));
  return std::isnan(cosine) ? HUGE_VAL : std::sqrt(std::max(0.0, 2 - 2 * cosine));
}

// Between their logits, since scores near 0 or 1 would all look alike. A logit may be near 0, so
// the error is relative to no less than 1.
double distance_of_scores(const std::vector<double>& one, const std::vector<double>& other) {
  constexpr double kLeast = 1e-5;  // Beyond it, a float has too few digits left.
  if (one.size() != other.size()) return HUGE_VAL;
  const auto logit = [&](double score) {
    const double within = std::clamp(score, kLeast, 1 - kLeast);
    return std::log(within / (1 - within));
  };
  double error = 0;
  double size = 0;
  for (std::size_t index = 0; index < one.size(); ++index) {
    error = std::hypot(error, logit(one[index]) - logit(other[index]));
    size = std::hypot(size, logit(other[index]));
  }
  return error / std::max(1.0, size);
}

OutputCheck judge_numbers(const std::vector<Reply>& replies, const auto& expected, double limit) {
  double worst = -1;
  const char* kind = "embeddings";
  for (std::size_t index = 0; index < replies.size(); ++index) {
    const auto& [reply, right] = std::tie(replies[index], expected[index]);
    if (reply.fault) continue;
    if (!right.embedding.empty())
      worst = std::max(worst, distance_between(reply.embedding, right.embedding));
    if (right.scores.empty()) continue;
    worst = std::max(worst, distance_of_scores(reply.scores, right.scores));
    kind = "scores";
  }
  if (worst < 0) return {};  // No prompt was answered by both.
  if (std::isinf(worst))
    return {{AgreementState::mismatch},
            fmt::format("its {} are of another length than the reference's, or zero", kind)};
  if (worst <= limit)
    return {{worst <= kFp32Limit ? AgreementState::match : AgreementState::close, worst, limit}};
  return {{AgreementState::mismatch, worst, limit},
          fmt::format("its {} are off by {:.2g}, over the limit of {:.2g}", kind, worst, limit)};
}

OutputCheck judge_texts(const std::vector<Reply>& replies,
                        const std::vector<ExpectedAnswer>& expected, double limit,
                        const AnswerCheck::Quoter& quote) {
  constexpr double kLogitsInAMargin = 2;
  Agreement agreement{.state = AgreementState::match, .limit = limit};
  bool has_words = false;
  for (std::size_t index = 0; index < replies.size(); ++index) {
    if (replies[index].fault) continue;
    const std::string answer = plain_form(replies[index].text);
    has_words = has_words || !trim(answer).empty();
    const auto margin = margin_at_parting(answer, expected[index]);
    if (!margin) continue;
    if (*margin > kLogitsInAMargin * limit) {
      return {{.state = AgreementState::mismatch, .limit = limit},
              fmt::format(R"(it answers "{}" where the reference clearly has "{}")",
                          quote(replies[index].text),
                          quote(expected[index].steps.back().front().text))};
    }
    agreement.state = AgreementState::close;
    agreement.note = "it parts from the reference at a near-tie";
  }
  return has_words ? OutputCheck{agreement} : OutputCheck();
}

}  // namespace

OutputCheck AnswerCheck::judge(const std::string& server, const std::vector<Reply>& replies,
                               double limit, bool is_exact, const Quoter& quote) {
  const bool has_numbers = std::ranges::any_of(
      replies, [](const Reply& one) { return !one.embedding.empty() || !one.scores.empty(); });
  if (!expected_.empty())
    return has_numbers ? judge_numbers(replies, expected_, limit)
                       : judge_texts(replies, expected_, limit, quote);
  if (first_.value_or(server) == server) {
    first_ = server;
    first_replies_ = replies;
    first_limit_ = limit;
    return {};
  }
  OutputCheck check = has_numbers
                          ? judge_numbers(replies, first_replies_, std::max(limit, first_limit_))
                          : judge_by_first(replies, is_exact, quote);
  is_first_confirmed_ = is_first_confirmed_ || check.agreement.state == AgreementState::match ||
                        check.agreement.state == AgreementState::close;
  return check;
}

// Without logits, a near-tie cannot be told from a fault. But near-ties are rare, and even a
// quantized model seldom parts from its original at once.
OutputCheck AnswerCheck::judge_by_first(const std::vector<Reply>& replies, bool is_exact,
                                        const Quoter& quote) const {
  const std::size_t compared_bytes = is_exact ? std::string::npos : 2;
  std::size_t compared = 0;
  std::size_t parted = 0;
  Strings faults;
  for (std::size_t index = 0; index < replies.size(); ++index) {
    if (replies[index].fault || first_replies_[index].fault) continue;
    const std::string ours = plain_form(replies[index].text);
    const std::string theirs = plain_form(first_replies_[index].text);
    if (trim(ours).empty() && trim(theirs).empty()) continue;  // That is no agreement.
    ++compared;
    parted += trim(ours) == trim(theirs) ? 0U : 1U;
    if (trim(ours).substr(0, compared_bytes) == trim(theirs).substr(0, compared_bytes)) continue;
    faults.push_back(fmt::format(R"(it answers "{}" where {} has "{}")", quote(ours),
                                 first_.value_or(""), quote(theirs)));
  }
  if (compared == 0) return {};
  if (2 * faults.size() > compared) return {{AgreementState::mismatch}, faults.front()};
  if (parted == 0) return {{AgreementState::match}};
  return {{.state = AgreementState::close,
           .note = fmt::format("{} of {} answers part from those of {}; give the MODEL to tell if "
                               "that is at near-ties",
                               parted, compared, first_.value_or(""))}};
}

}  // namespace mlrace
