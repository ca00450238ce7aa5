#pragma once

#include <map>
#include <optional>
#include <string>

#include "race/output_checker.hpp"

namespace mlrace {

/// A contender's stack in fp32, which must agree first: a lower precision's rounding can hide a
/// bug.
struct Fp32Form {
  std::string key;              ///< Equal for contenders that differ only in their precision.
  Runner* whole = nullptr;      ///< Null if it need not be checked, or cannot fit.
  Runner* shortened = nullptr;  ///< On the model's first layers, which are tried before the whole.
  bool is_too_large = false;    ///< Whether it needs the check, and neither can be had.
};

/// Checks each stack of a race in fp32, once for all its precisions.
class Fp32Checks {
 public:
  /// `shortened` is the reference for the model's first layers, if there is one.
  Fp32Checks(OutputChecker& whole, std::optional<Reference> shortened, Listener& listener);

  /// Judges the form by the limit of `precision`, unless its like has been. The note says if only a
  /// part could be checked. Throws Failure.
  OutputCheck check(const std::string& contender, const Fp32Form& form, const Precision& precision);

  /// Takes the finding on a contender that runs in fp32 for that on its form.
  void record(const Fp32Form& form, const OutputCheck& check);

 private:
  OutputCheck examine(const Fp32Form& form, const Precision& precision);

  std::optional<OutputCheck> examine_shortened(const Fp32Form& form, const Precision& precision);

  OutputChecker& whole_;
  Listener& listener_;
  std::optional<OutputChecker> shortened_;
  std::map<std::string, OutputCheck> findings_;
};

}  // namespace mlrace
