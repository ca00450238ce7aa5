#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/catalogue.hpp"
#include "domain/study.hpp"
#include "support/options.hpp"

namespace mlrace {

/// Cases that share a task and a grid.
struct PlanPart {
  std::optional<std::string> name;
  Options options;
};

/// A plan file at one scale, as written. See docs/plans.md. Without a file, it is empty.
struct PlanFile {
  Path path;
  Scale scale = Scale::full;
  Options options;
  std::vector<PlanPart> workloads;
  std::map<std::string, Options> models;  ///< The options of single models, by name.
  Study study;
};

/// The file that --plan or --suite names in `flags`, at their --scale. Throws InputError.
PlanFile read_plan_file(const Options& flags, const Catalogue& catalogue);

}  // namespace mlrace
