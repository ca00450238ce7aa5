#pragma once

#include <optional>
#include <string>

#include "run/context.hpp"

namespace mlrace {

/// Which of a stored run's results is meant.
struct RecipeChoice {
  std::string run;
  std::optional<std::string> contender;  ///< Or else the one that the verdict chose.
  std::optional<std::size_t> position;   ///< Of the case, from 0, or else the last.
};

/// The text of its recipe. Any other file that it needs goes into `folder`. Throws Error.
std::string recipe_of_run(const RecipeChoice& choice, const std::optional<Path>& folder,
                          const Context& context);

}  // namespace mlrace
