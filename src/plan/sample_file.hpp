#pragma once

#include <string>

#include "domain/plan.hpp"

namespace mlrace {

/// Gives the plan the file of --inputs: its texts, or for graph files the path of its tensors.
/// Throws InputError if the file is not of the kind that the plan's models take.
void take_sample_file(Plan& plan, const std::string& file);

/// For a plan from the store, which keeps no texts. Throws InputError.
void read_texts_again(Plan& plan);

}  // namespace mlrace
