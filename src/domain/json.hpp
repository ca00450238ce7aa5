#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "domain/case.hpp"
#include "domain/run.hpp"
#include "support/json.hpp"

namespace mlrace {

/// The version of the public JSON.
constexpr int kJsonSchema = 1;

// One encoding serves the public JSON and the store. Readers take a missing key as its default,
// so that records of earlier releases keep opening. A value of the wrong kind throws Error.

void to_json(Json& json, const Machine& machine);
void from_json(const Json& json, Machine& machine);
void to_json(Json& json, const Ceiling& ceiling);
void from_json(const Json& json, Ceiling& ceiling);
void to_json(Json& json, const Import& origin);
void from_json(const Json& json, Import& origin);
void to_json(Json& json, const TuningSummary& summary);
void from_json(const Json& json, TuningSummary& summary);
void to_json(Json& json, const Estimate& estimate);
void to_json(Json& json, const Quality& quality);
void to_json(Json& json, const Case& spec);
void to_json(Json& json, const Plan& plan);
void from_json(const Json& json, Plan& plan);
void to_json(Json& json, const CaseResult& outcome);
void from_json(const Json& json, CaseResult& outcome);

}  // namespace mlrace
