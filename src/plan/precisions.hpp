#pragma once

#include <string>
#include <vector>

#include "domain/catalogue.hpp"
#include "domain/plan.hpp"

namespace mlrace {

/// The precision that `word` names after "STACK@". Throws InputError.
Precision precision_named(const std::string& word, const Stack& stack);

/// If a contender has a precision of its own, or the cases ask for any, this gives every contender
/// one, and the cases `any`. Throws InputError.
void mix_precisions(Plan& plan, const Catalogue& catalogue);

/// Throws InputError if they are too many for one race.
void require_few_enough(const std::vector<Contender>& contenders);

}  // namespace mlrace
