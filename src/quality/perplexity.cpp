#include "quality/perplexity.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "stats/describe.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

using Logits = std::span<const float>;

// A softmax, as the place of its largest logit and the logarithm of its denominator.
struct Softmax {
  std::size_t top = 0;
  double log_total = 0;
  double mean_lead = 0;  // Of its logits over `other`, under its own distribution.
};

Softmax softmax_of(Logits logits, Logits other) {
  const auto top = std::ranges::max_element(logits);
  const float largest = *top;
  double total = 0;
  double lead = 0;
  for (std::size_t token = 0; token < logits.size(); ++token) {
    const double weight = std::exp(logits[token] - largest);
    total += weight;
    if (weight > 0) lead += weight * (logits[token] - other[token]);
  }
  return {static_cast<std::size_t>(top - logits.begin()), largest + std::log(total), lead / total};
}

TokenScore score_token(std::size_t target, Logits own, Logits reference) {
  const Softmax ours = softmax_of(own, own);
  TokenScore score{.loss = ours.log_total - own[target]};
  if (!std::isfinite(score.loss)) throw Error("its logits for the text hold NaN or infinity");
  if (reference.empty()) return score;
  const Softmax theirs = softmax_of(reference, own);
  score.reference_loss = theirs.log_total - reference[target];
  score.kl = std::max(0.0, theirs.mean_lead - theirs.log_total + ours.log_total);
  score.has_same_top = ours.top == theirs.top;
  return score;
}

struct Mean {
  double value = 0;
  std::optional<stats::Interval> interval;
};

// Neighbouring tokens are hard or easy together, so the interval is from the means of runs of them.
template <typename Value>
Mean mean_of(std::span<const TokenScore> scores, Value value_of, std::size_t among = 1) {
  constexpr std::size_t kLongestRun = 16;
  constexpr std::size_t kEnoughRuns = 16;
  const std::size_t run = std::clamp<std::size_t>(scores.size() / kEnoughRuns, 1, kLongestRun);
  std::vector<double> values;
  std::vector<double> run_means;
  for (const TokenScore& score : scores) {
    values.push_back(value_of(score));
    if (values.size() % run == 0) run_means.push_back(stats::mean(std::span(values).last(run)));
  }
  Mean mean{stats::mean(values), stats::mean_interval(run_means, among)};
  if (auto& bounds = mean.interval) {
    const double margin = (bounds->high - bounds->low) / 2;
    bounds = {mean.value - margin, mean.value + margin};
  }
  return mean;
}

// Sets a figure and its two bounds to what `transform`, which must rise, makes of the mean's.
template <typename Transform>
void assign(const Mean& mean, Transform transform, std::optional<double>& value,
            std::pair<std::optional<double>&, std::optional<double>&> bounds) {
  value = transform(mean.value);
  if (!mean.interval) return;
  bounds.first = transform(mean.interval->low);
  bounds.second = transform(mean.interval->high);
}

}  // namespace

std::vector<TokenScore> score_tokens(std::span<const std::int64_t> targets, Logits logits,
                                     Logits reference) {
  const std::size_t vocabulary = logits.size() / targets.size();
  if (!reference.empty() && reference.size() != logits.size()) {
    throw Error("it has a vocabulary of {} tokens, and the reference one of {}", vocabulary,
                reference.size() / targets.size());
  }
  std::vector<TokenScore> scores;
  for (const std::int64_t target : targets) {
    if (std::cmp_greater_equal(target, vocabulary))
      throw Error("its vocabulary of {} lacks the text's token {}", vocabulary, target);
    const std::size_t first = scores.size() * vocabulary;
    scores.push_back(
        score_token(static_cast<std::size_t>(target), logits.subspan(first, vocabulary),
                    reference.empty() ? Logits() : reference.subspan(first, vocabulary)));
  }
  return scores;
}

Quality perplexity_of(std::span<const TokenScore> scores, bool has_reference,
                      std::size_t candidates) {
  Quality quality{.metric = Quality::kPerplexity, .examples = scores.size()};
  assign(mean_of(scores, [](const TokenScore& one) { return one.loss; }),
         [](double loss) { return std::exp(loss); }, quality.value,
         {quality.value_low, quality.value_high});
  if (!has_reference) return quality;

  quality.reference =
      std::exp(mean_of(scores, [](const TokenScore& one) { return one.reference_loss; }).value);
  const auto gap_of = [](const TokenScore& one) { return one.loss - one.reference_loss; };
  assign(mean_of(scores, gap_of), [](double gap) { return std::expm1(gap); }, quality.drop,
         {quality.drop_low, quality.drop_high});
  if (const auto widened = mean_of(scores, gap_of, candidates).interval)
    quality.drop_bound = std::expm1(widened->high);
  assign(mean_of(scores, [](const TokenScore& one) { return one.kl; }),
         [](double kl) { return std::max(kl, 0.0); }, quality.kl,
         {quality.kl_low, quality.kl_high});

  const double same =
      static_cast<double>(std::ranges::count(scores, true, &TokenScore::has_same_top)) /
      static_cast<double>(scores.size());
  const stats::Interval bounds = stats::share_interval(same, scores.size());
  quality.same_answers = same;
  quality.same_low = std::min(bounds.low, same);
  quality.same_high = std::max(bounds.high, same);
  return quality;
}

}  // namespace mlrace
