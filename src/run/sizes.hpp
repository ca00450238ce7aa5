#pragma once

#include "domain/result.hpp"
#include "domain/signature.hpp"
#include "protocol/contender_client.hpp"

namespace mlrace {

/// Gives a result that has loaded its model the sizes of its file, its weights and its cache.
void add_sizes(Result& result, const WorkerSpec& worker, const Signature& model, const Case& spec);

}  // namespace mlrace
