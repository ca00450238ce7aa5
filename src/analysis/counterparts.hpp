#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "domain/case.hpp"
#include "domain/run.hpp"

namespace mlrace {

/// For each run, a name that those of the same hardware share.
Strings machine_labels(std::span<const Run> runs);

/// Whatever its folder, its owner or its revision.
bool is_same_model(const std::string& one, const std::string& other);

/// The same for cases that do the same work, whatever the machine's cores and the model's folder
/// or owner are called.
std::string work_key(Case spec);

/// The run's cases in order, each under its `work_key`, which is numbered where it repeats.
std::vector<std::pair<std::string, const CaseResult*>> keyed_cases(const Run& run);

/// Each of `after`'s cases that `before` has too, second in its pair.
std::vector<std::pair<const CaseResult*, const CaseResult*>> counterpart_cases(const Run& before,
                                                                               const Run& after);

/// The same for contenders: by name, else by stack, else as the only ones.
std::vector<std::pair<const Result*, const Result*>> counterpart_results(const CaseResult& before,
                                                                         const CaseResult& after);

}  // namespace mlrace
