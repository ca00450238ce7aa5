#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "analysis/comparison.hpp"
#include "report/render.hpp"

namespace mlrace {

/// The outcome as one sentence.
Paragraph comparison_verdict(const Comparison& comparison);
Document comparison_document(const Comparison& comparison);
nlohmann::ordered_json comparison_json(const Comparison& comparison);

std::string render(const Comparison& comparison, Format format, const Terminal& terminal = {});

}  // namespace mlrace
