#include "serve/exchange.hpp"

namespace mlrace::serve {
namespace {

Dialect dialect_at(std::string_view path) {
  if (path.starts_with("/v1/")) return openai_dialect();
  return path == "/v2" || path.starts_with("/v2/") ? kserve_dialect() : tei_dialect();
}

}  // namespace

Routed route(const ServedModel& model, const Request& request) try {
  std::optional<Routed> routed = dialect_at(request.path).route(model, request);
  if (!routed) throw Refusal(Code::not_found, "there is no such path");
  return std::move(*routed);
} catch (const Refusal& refusal) {
  return refusal_at(request.path, refusal);
}

Response refusal_at(std::string_view path, const Refusal& refusal) {
  return dialect_at(path).refuse(refusal);
}

}  // namespace mlrace::serve
