#include "serve/request_body.hpp"

#include "serve/limits.hpp"

namespace mlrace::serve {

void require_method(const Request& request, std::string_view method) {
  if (request.method != method) throw Refusal(Code::wrong_method, "this path takes {}", method);
}

void require_count(std::size_t examples) {
  if (examples == 0) throw Refusal(Code::bad_request, "the request has no examples");
  if (examples > limit::kExamplesARequest) {
    throw Refusal(Code::too_large, "the request has {} examples, and the most is {}", examples,
                  limit::kExamplesARequest);
  }
}

Json object_in(std::string_view text) {
  Json json = parse_json(text);
  if (json.is_object()) return json;
  const auto fault = find_json_fault(text);
  if (!fault) throw Refusal(Code::invalid, "the body must be a JSON object");
  throw Refusal(fault->passes_limit ? Code::too_large : Code::bad_request,
                "the body cannot be read as JSON: {}", fault->cause);
}

const Json* find_field(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const Json& field_of(const Json& object, const char* key) {
  if (const Json* value = find_field(object, key)) return *value;
  throw Refusal(Code::invalid, "the field '{}' is missing", key);
}

std::string text_in(const Json& value, const char* key) {
  if (!value.is_string()) throw Refusal(Code::invalid, "'{}' must hold text", key);
  return value.get<std::string>();
}

bool flag_in(const Json& object, const char* key, bool otherwise) {
  const Json* value = find_field(object, key);
  if (value != nullptr && !value->is_boolean())
    throw Refusal(Code::invalid, "'{}' must be true or false", key);
  return value == nullptr ? otherwise : value->get<bool>();
}

std::vector<Bundle::Example> texts_in(const Json& value, const char* key) {
  if (!value.is_array()) return {Bundle::Example(text_in(value, key))};
  require_count(value.size());
  std::vector<Bundle::Example> examples;
  for (const Json& text : value) examples.emplace_back(text_in(text, key));
  return examples;
}

}  // namespace mlrace::serve
