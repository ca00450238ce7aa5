#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/comparison.hpp"

namespace mlrace {

/// Whether the CPUs are the same, and the GPUs too where both machines list some.
bool has_same_hardware(const Machine& one, const Machine& other);

/// What there is to know of a run's machine, by subject. What is unknown is left out.
std::vector<std::pair<std::string, std::string>> machine_facts(const Machine& machine);

/// In the machines, the models and the method.
std::vector<Difference> run_differences(const Run& before, const Run& after);
/// In what two cases may differ and still be compared.
void add_case_differences(std::vector<Difference>& differences, const Case& before,
                          const Case& after);
/// In package versions, and in the settings that took effect.
void add_contender_differences(std::vector<Difference>& differences,
                               std::span<const ResultPair> pairs);

}  // namespace mlrace
