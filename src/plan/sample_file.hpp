#pragma once

#include <string>

#include "domain/plan.hpp"

namespace mlrace {

/// Gives the plan the file of --inputs: its texts, or for graph files the path of its tensors.
/// Throws InputError if the file is not of the kind that the plan's models take.
void take_sample_file(Plan& plan, const std::string& file);

}  // namespace mlrace
