#pragma once

#include "tune/packager.hpp"

namespace mlrace {

/// A whole model between its processors, which answers raw examples.
std::unique_ptr<Packager> make_pipeline_packager();

/// For a forward pass. The bundle of the user's own model also answers, if it has a row for each
/// example.
std::unique_ptr<Packager> make_forward_packager();

}  // namespace mlrace
