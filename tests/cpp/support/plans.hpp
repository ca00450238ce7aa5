#pragma once

#include "plan/load_catalogue.hpp"
#include "plan/planner.hpp"
#include "support/helpers.hpp"

namespace mlrace {

/// `line` is split at spaces, and every --name takes the next word.
inline Plan plan_of(const std::string& line) {
  static const Catalogue catalogue = load_catalogue(Path(MLRACE_SOURCE_DIR) / "data");
  Options options;
  const Strings words = split(line, ' ');
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (word->starts_with("--")) {
      Strings& values = options.values[word->substr(2)];
      values.push_back(*++word);
    } else {
      options.models.push_back(*word);
    }
  }
  return make_plan(options, catalogue, {2, 4});
}

inline Strings names_in(const Plan& plan) {
  Strings names;
  for (const Contender& contender : plan.contenders) names.push_back(contender.name);
  return names;
}

}  // namespace mlrace
