#pragma once

#include "domain/json.hpp"
#include "exchange/result_file.hpp"

namespace mlrace {

/// Reads optimum-benchmark's report, alone or with its config, nested or flattened. The hints
/// stand over the config. Throws Error.
Run read_optimum_report(const Json& json, const ImportHints& hints);

}  // namespace mlrace
