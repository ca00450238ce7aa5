#include "domain/json.hpp"

#include "support/record.hpp"

namespace mlrace {

void to_json(Json& json, const Machine& machine) { json = encode(machine); }
void from_json(const Json& json, Machine& machine) { decode(json, machine); }
void to_json(Json& json, const Ceiling& ceiling) { json = encode(ceiling); }
void from_json(const Json& json, Ceiling& ceiling) { decode(json, ceiling); }
void to_json(Json& json, const Import& origin) { json = encode(origin); }
void from_json(const Json& json, Import& origin) { decode(json, origin); }
void to_json(Json& json, const TuningSummary& summary) { json = encode(summary); }
void from_json(const Json& json, TuningSummary& summary) { decode(json, summary); }
void to_json(Json& json, const Estimate& estimate) { json = encode(estimate); }
void to_json(Json& json, const Quality& quality) { json = encode(quality); }
void to_json(Json& json, const Case& spec) { json = encode(spec); }
void to_json(Json& json, const Plan& plan) { json = encode(plan); }
void from_json(const Json& json, Plan& plan) { decode(json, plan); }

// An explanation's keys stand among the case's own.
void to_json(Json& json, const CaseResult& outcome) {
  json = encode(outcome);
  if (!outcome.explanation) return;
  json.update(encode(*outcome.explanation));
  for (const Result& result : outcome.results) json["diverges_at"][result.name] = nullptr;
  for (const auto& [contender, divergence] : outcome.explanation->divergence) {
    if (divergence.first) json["diverges_at"][contender] = divergence.first->name;
  }
}

void from_json(const Json& json, CaseResult& outcome) {
  decode(json, outcome);
  if (json.contains("parts")) decode(json, outcome.explanation.emplace());
}

}  // namespace mlrace
