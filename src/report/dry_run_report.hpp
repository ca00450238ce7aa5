#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "domain/dry_run.hpp"
#include "report/render.hpp"

namespace mlrace {

/// What a run would do, for people or as JSON. Throws InputError for CSV.
std::string render(const DryRun& dry_run, Format format, const Terminal& terminal = {});

}  // namespace mlrace
