#pragma once

#include "tune/packager.hpp"

namespace mlrace {

/// A whole model between its processors, which answers raw examples.
std::unique_ptr<Packager> make_pipeline_packager();

}  // namespace mlrace
