#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/signature.hpp"
#include "support/json.hpp"

namespace mlrace {

struct Describe {
  Strings inputs;
  bool with_head = false;
  MLRACE_REQUEST("describe", inputs, with_head)
};

/// What a model's library says of it: the reply to `describe` in docs/protocol.md.
struct Description {
  /// Part of the key under which it is cached, and raised whenever it changes.
  static constexpr const char* kRevision = "4";

  struct Input {
    std::string name;
    std::vector<std::int64_t> shape;  ///< After the batch.
    Json pattern;
    std::string filling;
    std::vector<int> free_axes;
    MLRACE_FIELDS(name, shape, pattern, filling, free_axes)
  };

  Family family;
  Json config;
  Strings inputs;
  std::int64_t vocab_size = 1;
  Tokens special_tokens;
  std::optional<int> max_tokens;
  std::optional<std::int64_t> width;
  bool takes_lora = true;
  double parameters = 0;
  std::optional<double> trained_parameters;
  std::optional<DecoderSize> decoder;
  std::map<std::string, std::vector<Input>> tasks;
  std::optional<Head> head;
  std::vector<Input> head_inputs;
  std::string why_no_head = Signature().why_no_head;
  NamedOutputs outputs;

  MLRACE_FIELDS(family, config, inputs, vocab_size, special_tokens, max_tokens, width, takes_lora,
                parameters, trained_parameters, decoder, tasks, head, head_inputs, why_no_head,
                outputs)
};

Signature signature_in(const Description& description);

}  // namespace mlrace
