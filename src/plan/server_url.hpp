#pragma once

#include <span>
#include <string>

#include "domain/plan.hpp"

namespace mlrace {

/// The user's own server. No error repeats the URL, which may hold a secret. Throws InputError.
Contender contender_at_url(const std::string& url);

}  // namespace mlrace
