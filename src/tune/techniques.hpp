#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domain/catalogue.hpp"
#include "domain/plan.hpp"

namespace mlrace {

/// The techniques that suit one case, and the contenders that they make.
class Techniques {
 public:
  /// The plan has one case, and a contender for each stack, with the options that the user has set.
  /// `cpuinfo` tells which precisions the CPU would only emulate.
  Techniques(const Plan& plan, const Catalogue& catalogue, const InputRecipe& inputs,
             std::string cpuinfo);

  /// For a stack that has none, the one that changes nothing.
  [[nodiscard]] std::vector<Technique> of(const Contender& contender) const;

  /// Empty if it would change what the user has set.
  [[nodiscard]] std::optional<Contender> applied(Contender contender,
                                                 const Technique& technique) const;

  /// `start`, with the precision and the options of `leader` that its stack has too.
  [[nodiscard]] Contender carried_over(const Contender& leader, Contender start) const;

 private:
  [[nodiscard]] bool suits(const Technique& technique) const;
  [[nodiscard]] const Contender& start_of(const Contender& contender) const;
  [[nodiscard]] Contender named(Contender contender) const;

  const Plan& plan_;
  const Catalogue& catalogue_;
  std::string cpuinfo_;
  Strings facts_;
};

/// What sets `after` apart from `before`, such as "torch-compile, compile=blocks".
std::string describe_change(const Contender& before, const Contender& after);

}  // namespace mlrace
