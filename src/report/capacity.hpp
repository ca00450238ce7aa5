#pragma once

#include "domain/json.hpp"
#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

// What --batch max found. Both are empty for any other run.

Document capacity_document(const Run& run);
Json capacity_json(const Run& run);

}  // namespace mlrace
