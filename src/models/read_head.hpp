#pragma once

#include "domain/signature.hpp"
#include "support/json.hpp"

namespace mlrace {

/// Gives the signature the head in a reply to `describe`, and its inputs; or why there is none.
void take_head(Signature& signature, const Json& reply);

}  // namespace mlrace
