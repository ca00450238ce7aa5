#pragma once

#include <optional>
#include <string>

#include "domain/plan.hpp"

namespace mlrace {

constexpr const char* kKeyVariable = "MLRACE_API_KEY";
/// The option of a URL that names another variable.
constexpr const char* kKeyOption = "key_variable";

/// Whether the URL leads to this machine, whatever any name server says.
bool is_loopback(const std::string& url);

/// The key that goes to the contender's URL, if any. Throws InputError if it could be meant for
/// another of the plan's hosts, or would travel unencrypted.
std::optional<std::string> api_key_of(const Contender& contender, const Plan& plan);

/// Checks every URL's key, and keeps its variable from the processes that start from now on.
void guard_api_keys(const Plan& plan);

}  // namespace mlrace
