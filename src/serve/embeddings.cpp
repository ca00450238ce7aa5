#include "serve/embeddings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "serve/request_body.hpp"

namespace mlrace::serve {
namespace {

double length_of(const std::vector<float>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

}  // namespace

void require_text_embedder(const ServedModel& model) {
  if (model.rules.answer != AnswerKind::embedding || !model.rules.reads_text())
    throw Refusal(Code::wrong_model, "the model is no embedder of texts");
}

std::optional<std::size_t> dimensions_in(const Json& body) {
  const Json* value = find_field(body, "dimensions");
  if (value == nullptr) return std::nullopt;
  if (!value->is_number_unsigned() || *value == 0)
    throw Refusal(Code::invalid, "'dimensions' must be a whole number from 1");
  return value->get<std::size_t>();
}

std::vector<float> embedding_of(const Bundle::Answer& answer, std::optional<std::size_t> dimensions,
                                bool normalizes) {
  constexpr double kRounding = 0.01;
  std::vector<float> values = answer.outputs.values;
  if (dimensions > values.size())
    throw Refusal(Code::invalid, "the model has only {} dimensions", values.size());
  if (dimensions) {
    normalizes = normalizes || std::abs(length_of(values) - 1) < kRounding;
    values.resize(*dimensions);
  }
  if (const double length = length_of(values); normalizes && length > 0) {
    for (float& value : values) value = static_cast<float>(value / length);
  }
  return values;
}

std::string list_of(std::span<const float> values) {
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    throw Refusal(Code::failed, "the model's output is not a number");
  return fmt::format("[{}]", fmt::join(values, ","));
}

}  // namespace mlrace::serve
