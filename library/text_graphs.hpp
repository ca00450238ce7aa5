#pragma once

#include <span>

#include "encoded.hpp"
#include "shared_graph.hpp"

// The two graphs that openvino-tokenizers makes of a tokenizer.

namespace mlrace::bundle {

/// The `input_ids` and `attention_mask` of the texts, padded on the right.
inline std::vector<worker::Input> run_tokenizer(const SharedGraph& graph,
                                                std::span<const std::string> texts) {
  std::vector<std::int32_t> begins;
  std::vector<std::int32_t> ends;
  std::string bytes;
  for (const std::string& text : texts) {
    begins.push_back(static_cast<std::int32_t>(bytes.size()));
    ends.push_back(static_cast<std::int32_t>((bytes += text).size()));
  }
  const Shape count{std::ssize(texts)};
  return graph.run({input_of("begins", "I32", count, begins), input_of("ends", "I32", count, ends),
                    input_of("bytes", "U8", {std::ssize(bytes)}, bytes)});
}

/// Without the special tokens.
inline std::string run_detokenizer(const SharedGraph& graph, std::span<const std::int64_t> tokens) {
  const std::vector<char> bytes =
      graph.run({input_of("tokens", "I64", {1, std::ssize(tokens)}, tokens)}).at(0).data;
  return {bytes.begin(), bytes.end()};
}

}  // namespace mlrace::bundle
