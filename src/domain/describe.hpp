#pragma once

#include <span>
#include <string>

#include "domain/case.hpp"
#include "domain/model.hpp"
#include "domain/run.hpp"

namespace mlrace {

/// Its name, or words for `any`.
std::string describe_precision(const Precision& precision);

/// What a case holds equal beyond its model and shape: "generate", "32 new tokens", "bf16" ...
Strings settings_of(const Case& spec);
/// Those that all the cases share.
Strings shared_settings(std::span<const Case> cases);
/// The case's other settings, each after a comma.
std::string own_settings(const Case& spec, const Strings& shared);

constexpr std::size_t kCommitDigits = 40;
/// "branch=main commit=9c8f949a", with a commit's hash cut short.
std::string describe_tags(const StringMap& tags);

/// "2 layers, vocab_size=100"; empty for a model as its makers sized it.
std::string describe_changes(const Model& model);

/// "word error rate".
std::string describe_metric(const Quality& quality);
/// "its accuracy is 88.2% against the reference's 91.1%, a drop of 2.9%".
std::string describe_drop(const Quality& quality);

/// "100 examples cannot rule out 5.3%".
std::string describe_bound(const Quality& quality);

/// "Xeon (2 cores)", after the cards that the run used.
std::string describe_hardware(const Run& run);
/// That the run was imported, and what follows from that; or nothing.
std::string describe_origin(const Run& run);

/// The name of the case's card; empty on the CPU.
std::string gpu_name(const Machine& machine, const Case& spec);

}  // namespace mlrace
