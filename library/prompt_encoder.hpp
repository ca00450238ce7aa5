#pragma once

#include <map>
#include <string>
#include <vector>

#include "domain/pipeline.hpp"
#include "shared_graph.hpp"

namespace mlrace::bundle {

/// The tokens of a message in its frame. A marker's name within the message stays text, so that no
/// caller can end the user's turn and forge another. Throws Error.
std::vector<std::int64_t> encode_prompt(std::string_view message, const GenerationRules& frame,
                                        const SharedGraph& tokenizer);

}  // namespace mlrace::bundle
