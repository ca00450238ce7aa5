#include "serve/base64.hpp"
#include "serve/embeddings.hpp"
#include "serve/request_body.hpp"

namespace mlrace::serve {
namespace {

Job openai_embeddings(const ServedModel& model, const Json& body) {
  require_text_embedder(model);
  const Json* format = find_field(body, "encoding_format");
  if (format != nullptr && *format != "float" && *format != "base64")
    throw Refusal(Code::invalid, "'encoding_format' must be float or base64");
  const auto write = [&model, dimensions = dimensions_in(body),
                      in_base64 =
                          format != nullptr && *format == "base64"](const Answers& answers) {
    std::string items;
    std::size_t tokens = 0;
    for (std::size_t index = 0; const Bundle::Answer& answer : answers) {
      const std::vector<float> values = embedding_of(answer, dimensions, /*normalizes=*/false);
      items += fmt::format(
          R"({}{{"object":"embedding","index":{},"embedding":{}}})", index > 0 ? "," : "", index,
          in_base64 ? '"' + to_base64(std::as_bytes(std::span(values))) + '"' : list_of(values));
      tokens += answer.tokens;
      ++index;
    }
    return fmt::format(R"({{"object":"list","data":[{}],"model":{},"usage":{}}})", items,
                       dump_json(model.name),
                       dump_json({{"prompt_tokens", tokens}, {"total_tokens", tokens}}));
  };
  return {texts_in(field_of(body, "input"), "input"), write};
}

std::optional<Routed> route_openai(const ServedModel& model, const Request& request) {
  if (request.path == "/v1/embeddings") {
    require_method(request, "POST");
    return openai_embeddings(model, object_in(request.body));
  }
  const bool names_it = request.path == "/v1/models/" + model.name;
  if (request.path != "/v1/models" && !names_it) return std::nullopt;
  require_method(request, "GET");
  const Json card{{"id", model.name}, {"object", "model"}, {"created", 0}, {"owned_by", "mlrace"}};
  return Response{
      dump_json(names_it ? card : Json{{"object", "list"}, {"data", Json::array({card})}})};
}

Response refuse_as_openai(const Refusal& refusal) {
  Code code = refusal.code();
  if (code == Code::invalid || code == Code::wrong_model) code = Code::bad_request;
  const char* type = code == Code::overloaded ? "rate_limit_error" : "invalid_request_error";
  const Json error{{"message", refusal.what()},
                   {"type", code == Code::failed ? "server_error" : type},
                   {"param", nullptr},
                   {"code", code == Code::unauthorized ? Json("invalid_api_key") : Json()}};
  return {dump_json({{"error", error}}), code};
}

}  // namespace

Dialect openai_dialect() { return {route_openai, refuse_as_openai}; }

}  // namespace mlrace::serve
