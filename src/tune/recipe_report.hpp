#pragma once

#include <string>

#include "report/document.hpp"
#include "tune/tuning.hpp"

namespace mlrace {

/// What was handed over, or why nothing was.
std::string recipe_sentence(const Tuning& tuning, const RecipeSearch& search);

/// That sentence, the ladder, and what was tried in vain.
Document recipe_document(const Tuning& tuning, const RecipeSearch& search);

}  // namespace mlrace
