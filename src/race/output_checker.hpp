#pragma once

#include <functional>
#include <optional>
#include <string>

#include "agreement/output_check.hpp"
#include "race/interfaces.hpp"

namespace mlrace {

/// What agreement means in a case.
enum class Check {
  tensors,   ///< The outputs are the same.
  training,  ///< The losses are the same, and the weights move.
  adapters,  ///< The first loss is the same, and only the adapters move.
  tokens,    ///< The same tokens are generated, near-ties aside.
};

/// Where a case's right answer comes from.
struct Reference {
  /// PyTorch eager fp32, where it is not a contender itself. It is started when first needed.
  Runner* runner = nullptr;
  /// The same in fp64, started only to tell rounding error from a mistake.
  Runner* exact_runner = nullptr;
  /// Why there is neither a runner nor a contender to serve as one.
  std::optional<std::string> why_missing;
  std::optional<Path> inputs;
  Check check = Check::tensors;
};

/// Judges whether contenders compute what the reference computes.
class OutputChecker {
 public:
  /// `max_error` takes the place of the limits below fp32.
  OutputChecker(Reference reference, std::optional<double> max_error)
      : reference_(std::move(reference)), max_error_(max_error) {}

  /// The evidence from a runner that has made its first call. `call` makes any further one.
  OutputFiles collect(Runner& runner, const std::function<void()>& call) const;
  /// Starts a runner that is not being timed, and collects its evidence. Throws Failure.
  OutputFiles examine(Runner& runner) const;

  /// Judges what was computed in `precision`, and deletes the files. If there is no reference yet
  /// and `may_be_reference`, they become it.
  OutputCheck judge(const OutputFiles& output_files, const std::string& precision,
                    bool may_be_reference);

  /// Why there is no reference, if it was needed and could not be had.
  [[nodiscard]] std::optional<std::string> why_missing() const;

 private:
  void run_reference();
  double scaled_limit();
  [[nodiscard]] double distance(const Path& expected, const Path& actual) const;
  OutputCheck compare(const OutputFiles& expected, const OutputFiles& actual,
                      const std::string& precision);
  OutputCheck compare_tensors(const Path& expected, const Path& actual,
                              std::optional<double> reduced);
  OutputCheck compare_generation(const Path& expected, const Path& actual,
                                 std::optional<double> reduced);

  Reference reference_;
  std::optional<double> max_error_;
  OutputFiles expected_;
  std::string expected_precision_ = "fp32";
  double own_error_ = 0;  // The reference's distance from fp64, once that has been measured.
  bool was_missed_ = false;
};

}  // namespace mlrace
