#pragma once

#include <optional>
#include <string>
#include <vector>

#include "serve/exchange.hpp"
#include "support/json.hpp"

// What OpenAI's embeddings and those of text-embeddings-inference share. All of it throws Refusal.
namespace mlrace::serve {

/// Only for a model that reads texts, so that no text is ever taken for a path.
void require_text_embedder(const ServedModel& model);

std::optional<std::size_t> dimensions_in(const Json& body);

/// The answer's, cut to so many dimensions. One of length 1 keeps that length.
std::vector<float> embedding_of(const Bundle::Answer& answer, std::optional<std::size_t> dimensions,
                                bool normalizes);

/// As a JSON list, with no more digits than a float has.
std::string list_of(std::span<const float> values);

}  // namespace mlrace::serve
