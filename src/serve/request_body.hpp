#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "serve/exchange.hpp"
#include "support/json.hpp"

// What the dialects share in reading a request. All of it throws Refusal.
namespace mlrace::serve {

void require_method(const Request& request, std::string_view method);
void require_count(std::size_t examples);

/// The text must be a JSON object.
Json object_in(std::string_view text);

/// Null if the key is absent or null.
const Json* find_field(const Json& object, const char* key);
const Json& field_of(const Json& object, const char* key);

std::string text_in(const Json& value, const char* key);
bool flag_in(const Json& object, const char* key, bool otherwise);

/// One text, or a list of them.
std::vector<Bundle::Example> texts_in(const Json& value, const char* key);

}  // namespace mlrace::serve
