#include "agreement/compare_training.hpp"

#include <algorithm>
#include <cmath>

#include "agreement/comparator.hpp"
#include "agreement/compare_outputs.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr double kFirstLossLimit = 1e-4;
// Adam takes a full step on a gradient of any size, so rounding grows with the distance trained.
constexpr double kShareOfProgress = 0.01;
constexpr std::size_t kStepsInFp32 = 3;
constexpr std::size_t kStepsToShowDrift = 24;

struct TrainingRules {
  bool only_adapters = false;
  const Tolerance& tolerance;

  // Below fp32, rounding soon leads training another way.
  [[nodiscard]] bool is_reduced() const { return tolerance.reduced_limit.has_value(); }
};

std::vector<double> losses_in(const OutputFiles& output_files) {
  std::vector<double> losses;
  for (const Path& file : output_files) {
    const Output loss = read_main_output(file, "loss");
    if (loss.values.size() != 1)
      throw Error("its loss is {}, not one number", format_shape(loss.shape));
    if (!std::isfinite(loss.values[0])) throw Error("its loss is NaN or infinite");
    losses.push_back(loss.values[0]);
  }
  return losses;
}

double scale_of(double first_loss) { return first_loss == 0 ? 1 : std::abs(first_loss); }

struct Movement {
  std::size_t moved = 0;
  std::size_t tensors = 0;

  [[nodiscard]] double share() const {
    return tensors == 0 ? 0 : static_cast<double>(moved) / static_cast<double>(tensors);
  }
};

// From the workers' checksums of each tensor, which the user's own code need not give.
std::optional<Movement> movement(const OutputFiles& output_files, const std::string& name) {
  const auto before = read_output(output_files.front(), name);
  const auto after = read_output(output_files.back(), name);
  if (!before || !after || before->shape != after->shape) return std::nullopt;
  Movement found{.tensors = before->values.size()};
  for (std::size_t index = 0; index < found.tensors; ++index) {
    if (before->values[index] != after->values[index]) ++found.moved;
  }
  return found;
}

std::optional<std::string> fault_in_weights(const OutputFiles& reference,
                                            const OutputFiles& output_files,
                                            const TrainingRules& rules) {
  if (const auto trained = movement(output_files, "trained_weights")) {
    // The reference shows how many have a part in the loss: a vision tower has none without images.
    // In bf16 most steps round away.
    const double expected = movement(reference, "trained_weights").value_or(Movement{1, 1}).share();
    if (trained->share() <= (rules.is_reduced() ? 0 : expected / 2)) {
      return fmt::format("only {} of its {} trained tensors moved", trained->moved,
                         trained->tensors);
    }
  }
  if (const auto frozen = movement(output_files, "frozen_weights"); frozen && frozen->moved > 0) {
    return fmt::format("{} of its {} frozen tensors moved", frozen->moved, frozen->tensors);
  }
  return std::nullopt;
}

OutputCheck compare_training(const OutputFiles& reference, const OutputFiles& candidate,
                             const TrainingRules& rules) {
  const auto expected = losses_in(reference);
  const auto actual = losses_in(candidate);
  const bool follows = !rules.only_adapters && !rules.is_reduced();
  const std::size_t steps = follows ? std::min({expected.size(), actual.size(), kStepsInFp32}) : 1;
  const double scale = scale_of(expected[0]);

  Agreement worst{rules.is_reduced() ? AgreementState::close : AgreementState::match};
  for (std::size_t step = 0; step < steps; ++step) {
    const double error = std::abs(actual[step] - expected[step]) / scale;
    const double limit =
        (rules.is_reduced() ? rules.tolerance.reduced_limit_for(error) : kFirstLossLimit) +
        kShareOfProgress * std::abs(expected[step] - expected[0]) / scale;
    if (error > limit) {
      return {{AgreementState::mismatch, error, limit},
              fmt::format("its loss in step {} is {:.6g}, and the reference's is {:.6g}", step + 1,
                          actual[step], expected[step])};
    }
    if (error >= worst.error) worst = {worst.state, error, limit};
  }
  if (const auto fault = fault_in_weights(reference, candidate, rules)) {
    return {{AgreementState::mismatch, worst.error, worst.limit}, *fault};
  }
  if (!movement(candidate, "trained_weights"))
    worst.note = "only its loss is checked, not its weights";
  return {worst};
}

// Single steps scatter, so it compares how far each has trained on average.
std::optional<std::string> drift_in(const std::vector<double>& expected,
                                    const std::vector<double>& actual) {
  constexpr double kShareOfProgressBelowFp32 = 0.1;
  constexpr double kScatter = 0.005;
  const std::size_t steps = std::min(expected.size(), actual.size());
  double progress = 0;
  double gap = 0;
  for (std::size_t step = 1; step < steps; ++step) {
    progress += std::abs(expected[step] - expected[0]);
    gap += std::abs((actual[step] - actual[0]) - (expected[step] - expected[0]));
  }
  const double scatter = kScatter * scale_of(expected[0]) * static_cast<double>(steps - 1);
  if (gap <= scatter + kShareOfProgressBelowFp32 * progress) return std::nullopt;
  return fmt::format("its loss drifts: it ends at {:.4g}, and in fp32 at {:.4g}", actual[steps - 1],
                     expected[steps - 1]);
}

class TrainingComparator : public Comparator {
 public:
  explicit TrainingComparator(bool only_adapters) : only_adapters_(only_adapters) {}

  [[nodiscard]] int calls_to_check() const override { return kStepsInFp32; }

  [[nodiscard]] double distance(const Path& expected, const Path& actual,
                                const std::optional<Path>& /*inputs*/) const override {
    const std::vector<double> losses = losses_in({expected, actual});
    return std::abs(losses[1] - losses[0]) / scale_of(losses[0]);
  }

  [[nodiscard]] OutputCheck compare(const OutputFiles& expected, const OutputFiles& actual,
                                    const Tolerance& tolerance) const override {
    return compare_training(expected, actual, {only_adapters_, tolerance});
  }

 private:
  bool only_adapters_;
};

class DriftComparator final : public TrainingComparator {
 public:
  DriftComparator(bool only_adapters, std::size_t calls)
      : TrainingComparator(only_adapters), calls_(static_cast<int>(calls)) {}

  [[nodiscard]] int calls_to_check() const override { return calls_; }

  [[nodiscard]] OutputCheck compare(const OutputFiles& expected, const OutputFiles& actual,
                                    const Tolerance& tolerance) const override {
    OutputCheck check = TrainingComparator::compare(expected, actual, tolerance);
    if (check.is_mismatch() || !tolerance.reduced_limit) return check;
    const auto drift = drift_in(losses_in(expected), losses_in(actual));
    if (!drift) return check;
    check.agreement.state = AgreementState::mismatch;
    return {check.agreement, *drift};
  }

 private:
  int calls_;
};

}  // namespace

std::unique_ptr<Comparator> make_drift_comparator(bool only_adapters, std::size_t steps_a_call) {
  return std::make_unique<DriftComparator>(only_adapters, 1 + kStepsToShowDrift / steps_a_call);
}

const Comparator& training_comparator() {
  static const TrainingComparator comparator(/*only_adapters=*/false);
  return comparator;
}

const Comparator& adapter_comparator() {
  static const TrainingComparator comparator(/*only_adapters=*/true);
  return comparator;
}

}  // namespace mlrace
