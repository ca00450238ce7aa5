#include "agreement/compare_tokens.hpp"

#include <cmath>

#include "agreement/comparator.hpp"
#include "agreement/compare_outputs.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

// How far `token` is behind the reference's choice at a position, relative to the size of its
// logits; infinite if it is not among the likeliest.
double margin_of(double token, const Path& reference, std::size_t position) {
  const auto rivals = read_output(reference, "top_tokens");
  const auto logits = read_output(reference, "top_logits");
  const auto sizes = read_output(reference, "logits_rms");
  if (!rivals || !logits || !sizes) return HUGE_VAL;
  const auto count = static_cast<std::size_t>(rivals->shape.back());
  const std::size_t best = position * count;
  for (std::size_t index = best; index < best + count; ++index) {
    if (rivals->values.at(index) == token) {
      return (logits->values.at(best) - logits->values.at(index)) / sizes->values.at(position);
    }
  }
  return HUGE_VAL;
}

bool has_logits(const Path& outputs) { return TensorFile(outputs).tensors().contains("logits"); }

// Carries the check of the first token's logits on to the tokens.
OutputCheck compare_tokens(const Path& reference, const Path& candidate, Agreement logits,
                           const Tolerance& tolerance) {
  constexpr double kLogitsInAMargin = 2;
  constexpr double kErrorToChooseAny = 0.5;  // Then it need not be among the likeliest.
  const Output expected = read_main_output(reference, "tokens");
  const Output actual = read_main_output(candidate, "tokens");
  if (actual.shape != expected.shape) {
    throw Error("its new tokens are {}, and the reference's are {}", format_shape(actual.shape),
                format_shape(expected.shape));
  }
  const auto is_within_scaled_limit = [&](double error) {
    return tolerance.scaled_limit && std::min(error, kErrorToChooseAny) <= tolerance.scaled_limit();
  };

  const auto length = static_cast<std::size_t>(expected.shape.back());
  for (std::size_t position = 0; position < expected.values.size(); ++position) {
    if (actual.values[position] == expected.values[position]) continue;
    const std::size_t row = position / length;
    const std::string place = fmt::format("token {} of row {}", position % length + 1, row + 1);
    const double error_to_swap =
        margin_of(actual.values[position], reference, position) / kLogitsInAMargin;
    if (error_to_swap > logits.limit.value_or(0) && !is_within_scaled_limit(error_to_swap)) {
      logits.state = AgreementState::mismatch;
      return {logits, fmt::format("its {} is {}, where the reference clearly chose {}", place,
                                  actual.values[position], expected.values[position])};
    }
    logits.state = AgreementState::close;
    if (!logits.note)
      logits.note = fmt::format("it parts from the reference at a near-tie, {}", place);
    position = (row + 1) * length - 1;
  }
  return {logits};
}

class TokenComparator final : public Comparator {
 public:
  [[nodiscard]] double distance(const Path& expected, const Path& actual,
                                const std::optional<Path>& /*inputs*/) const override {
    return relative_error(expected, actual, {}, "logits");
  }

  [[nodiscard]] OutputCheck compare(const OutputFiles& expected, const OutputFiles& actual,
                                    const Tolerance& tolerance) const override {
    // The user's own code may give tokens alone.
    OutputCheck logits{
        {AgreementState::match, std::nullopt, tolerance.reduced_limit.value_or(kFp32Limit)}};
    if (has_logits(expected.front()) && has_logits(actual.front())) {
      logits = Comparator::compare(expected, actual, tolerance);
    }
    // Without a limit its perplexity judges it, and its tokens may part by right.
    if (logits.is_mismatch() || !logits.agreement.limit ||
        logits.agreement.state == AgreementState::unchecked)
      return logits;
    return compare_tokens(expected.front(), actual.front(), logits.agreement, tolerance);
  }
};

}  // namespace

const Comparator& token_comparator() {
  static const TokenComparator comparator;
  return comparator;
}

}  // namespace mlrace
