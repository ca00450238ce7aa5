#pragma once

#include "domain/plan.hpp"

namespace mlrace {

/// Tags the plan with the commits of the repositories that hold its Python files. The first is
/// `commit`, and any other `commit:NAME`. One that ends in "-dirty" has uncommitted changes.
void tag_with_commits(Plan& plan);

}  // namespace mlrace
