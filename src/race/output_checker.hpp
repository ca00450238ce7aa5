#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "agreement/comparator.hpp"
#include "agreement/output_check.hpp"
#include "race/interfaces.hpp"

namespace mlrace {

/// Where a case's right answer comes from.
struct Reference {
  /// PyTorch eager fp32, where it is not a contender itself. It is started when first needed.
  Runner* runner = nullptr;
  /// The same in fp64, started only to tell rounding error from a mistake.
  Runner* exact_runner = nullptr;
  /// Whether that only rounds in another order, since a graph file cannot run in fp64.
  bool exact_is_unoptimized = false;
  /// Why there is neither a runner nor a contender to serve as one.
  std::optional<std::string> why_missing;
  std::optional<Path> inputs;
  const Comparator* comparator = &tensor_comparator();
  /// The same in a lower precision, whose error scales that precision's limit; or null.
  std::function<Runner*(const Precision&)> runner_in;
  /// Whether `runner` needs the memory that the contenders will take, and so runs before them.
  bool runs_first = false;
  /// Hears of the outputs of a contender that is the reference, in fp32 or below.
  std::function<void(const Precision&, const OutputFiles&)> on_own_outputs;
};

/// Judges whether contenders compute what the reference computes.
class OutputChecker {
 public:
  /// `max_error` takes the place of the limits below fp32.
  OutputChecker(Reference reference, std::optional<double> max_error, Listener& listener)
      : reference_(std::move(reference)), max_error_(max_error), listener_(listener) {}

  /// Lets the reference start along with the contenders, or runs it now if it must go first.
  void expect_reference();
  /// Takes the outputs of a contender that is the reference in a lower precision.
  void note_own_outputs(const Precision& precision, const OutputFiles& output_files);

  /// Whether those who are judged from now on have no limit below fp32, as their quality has one.
  void lift_limits(bool are_lifted) { are_limits_lifted_ = are_lifted; }

  /// The outputs of a runner that has made its first call. `call` makes any further one.
  OutputFiles collect(Runner& runner, const std::function<void()>& call) const;
  /// Starts a runner that is not being timed, and collects its outputs. Throws Failure.
  OutputFiles examine(Runner& runner) const;

  /// Judges what was computed in `precision`, and deletes the files. If there is no reference yet
  /// and `may_be_reference`, they become it.
  OutputCheck judge(const OutputFiles& output_files, const Precision& precision,
                    bool may_be_reference);
  /// The same for later outputs of the contender that is the reference.
  OutputCheck judge_again(const OutputFiles& output_files, const Precision& precision);

  /// Gives up a reference that has failed against its own outputs, as one that gives NaN or draws
  /// random numbers does. Nobody is judged after that.
  void abandon(const OutputCheck& against_itself);

  [[nodiscard]] bool has_reference() const { return !expected_.empty(); }
  /// The reference's precision, if it is below fp32, as that of a quantised graph file is.
  [[nodiscard]] std::optional<Precision> reduced_reference() const {
    return reduced_limit(expected_precision_) ? std::optional(expected_precision_) : std::nullopt;
  }

  /// Why there is no reference, if it was needed and could not be had.
  [[nodiscard]] std::optional<std::string> why_missing() const;

 private:
  void run_reference();
  void abandon(std::string reason);
  void repeat_reference();
  void question_rounding();
  double reference_error();
  double own_error_in(const Precision& precision);
  OutputCheck compare(const OutputFiles& expected, const OutputFiles& actual,
                      const Precision& precision);

  Reference reference_;
  std::optional<double> max_error_;
  Listener& listener_;
  OutputFiles expected_;
  OutputFiles exact_;
  Precision expected_precision_;
  double own_error_ = 0;  // The reference's distance from fp64, once that has been measured.
  std::map<std::string, double> reduced_errors_;  // Its distance from fp32, by precision.
  Runner* unrepeated_ = nullptr;  // The reference's runner, until it has run a second time.
  bool are_limits_lifted_ = false;
  bool was_missed_ = false;
  bool is_abandoned_ = false;
};

}  // namespace mlrace
