#pragma once

#include <optional>

#include "domain/plan.hpp"
#include "support/options.hpp"

namespace mlrace {

/// The data that the options name for `plan`, whose models and cases are planned. It reads none of
/// it. Throws InputError.
std::optional<DataSource> plan_data(const Options& options, const Plan& plan);

}  // namespace mlrace
