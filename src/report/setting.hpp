#pragma once

#include <string>

#include "core/run.hpp"

namespace mlrace {

/// What a case holds equal beyond its model and shape: "generate", "32 new tokens", "bf16" ...
Strings settings_of(const Case& spec);
/// Those that all the plan's cases share.
Strings shared_settings(const Plan& plan);
/// The case's other settings, each after a comma.
std::string own_settings(const Case& spec, const Strings& shared);

/// "2 layers, vocab_size=100"; empty for a model as its makers sized it.
std::string describe_changes(const Model& model);

/// The name of the case's card; empty on the CPU.
std::string gpu_name(const Machine& machine, const Case& spec);

}  // namespace mlrace
