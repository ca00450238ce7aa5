#pragma once

#include <span>

#include "encoded.hpp"
#include "shared_graph.hpp"

// The two graphs that openvino-tokenizers makes of a tokenizer.

namespace mlrace::bundle {

using TokenRows = std::vector<std::vector<std::int64_t>>;

inline TokenRows ragged_rows(std::vector<worker::Input>& outputs) {
  const auto begins = worker::input_named(outputs, "row_begins").values<std::int32_t>();
  const auto ends = worker::input_named(outputs, "row_ends").values<std::int32_t>();
  const auto tokens = worker::input_named(outputs, "tokens").values<std::int32_t>();
  TokenRows rows;
  for (std::size_t row = 0; row < begins.size(); ++row)
    rows.emplace_back(tokens.begin() + begins[row], tokens.begin() + ends[row]);
  return rows;
}

inline TokenRows unpadded_rows(std::vector<worker::Input>& outputs, std::size_t count) {
  const auto ids = worker::input_named(outputs, "input_ids").values<std::int64_t>();
  const auto mask = worker::input_named(outputs, "attention_mask").values<std::int64_t>();
  TokenRows rows(count);
  for (std::size_t at = 0; at < ids.size(); ++at) {
    if (mask[at] != 0) rows[at / (ids.size() / count)].push_back(ids[at]);
  }
  return rows;
}

/// The tokens of each text.
inline TokenRows run_tokenizer(const SharedGraph& graph, std::span<const std::string> texts) {
  std::vector<std::int32_t> begins;
  std::vector<std::int32_t> ends;
  std::string bytes;
  for (const std::string& text : texts) {
    begins.push_back(static_cast<std::int32_t>(bytes.size()));
    ends.push_back(static_cast<std::int32_t>((bytes += text).size()));
  }
  const Shape count{std::ssize(texts)};
  std::vector<worker::Input> outputs =
      graph.run({input_of("begins", "I32", count, begins), input_of("ends", "I32", count, ends),
                 input_of("bytes", "U8", {std::ssize(bytes)}, bytes)});
  const bool is_ragged = std::ranges::count(outputs, "tokens", &worker::Input::name) > 0;
  return is_ragged ? ragged_rows(outputs) : unpadded_rows(outputs, texts.size());
}

/// Without the special tokens.
inline std::string run_detokenizer(const SharedGraph& graph, std::span<const std::int64_t> tokens) {
  const std::vector<char> bytes =
      graph.run({input_of("tokens", "I64", {1, std::ssize(tokens)}, tokens)}).at(0).data;
  return {bytes.begin(), bytes.end()};
}

}  // namespace mlrace::bundle
