#pragma once

#include <optional>
#include <string>

#include "race/interfaces.hpp"

namespace mlrace {

/// Where a case's right answer comes from.
struct Reference {
  /// PyTorch eager fp32, where it is not a contender itself. It is started when first needed.
  Runner* runner = nullptr;
  /// The same in fp64, started only to tell rounding error from a mistake.
  Runner* exact_runner = nullptr;
  /// Why there is neither a runner nor a contender to serve as one.
  std::optional<std::string> absence;
  std::optional<Path> inputs;
};

/// Judges whether contenders compute what the reference computes.
class Referee {
 public:
  struct Judgement {
    Agreement agreement;
    std::string fault;  ///< Why it is a mismatch.
  };

  explicit Referee(Reference reference) : source_(std::move(reference)) {}

  /// Judges `outputs`, computed in `precision`, and deletes the file. If there is no reference yet
  /// and `may_be_reference`, they become it.
  Judgement judge(const std::optional<Path>& outputs, const std::string& precision,
                  bool may_be_reference);

  /// Why there is no reference, if it was needed and could not be had.
  [[nodiscard]] std::optional<std::string> absence() const;

 private:
  void run_reference();
  double scaled_limit();
  Judgement compare(const Path& expected, const Path& actual, const std::string& precision);

  Reference source_;
  std::optional<Path> expected_;
  std::string expected_precision_ = "fp32";
  double own_error_ = 0;  // The reference's distance from fp64, once that has been measured.
  bool was_missed_ = false;
};

}  // namespace mlrace
