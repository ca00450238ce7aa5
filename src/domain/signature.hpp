#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "domain/head.hpp"
#include "domain/input_recipe.hpp"
#include "domain/named_outputs.hpp"
#include "domain/precision.hpp"

namespace mlrace {

/// The kinds of architecture that decide how a model generates and trains.
struct KnownFamilies {
  enum Value { encoder, decoder, seq2seq, speech };
  static constexpr Value kDefault = encoder;
};

constexpr auto names_of(KnownFamilies::Value /*tag*/) {
  using enum KnownFamilies::Value;
  return std::to_array<EnumName<KnownFamilies::Value>>(
      {{encoder, "encoder"}, {decoder, "decoder"}, {seq2seq, "seq2seq"}, {speech, "speech"}});
}

/// A kind of architecture. A model source may have one of its own, which only its workers read.
using Family = OpenEnum<KnownFamilies>;

/// What is fixed in a model that arrives already exported.
struct ExportedGraph {
  std::string format;  ///< As in the catalogue's `reads`.
  std::vector<Task> tasks;
  Precision precision;
  std::optional<int> fixed_batch;
  std::optional<int> example_batch;  ///< That of the user's tensors, if the graph leaves it free.
  bool needs_compiling = false;
  bool has_state = false;  ///< Whether it keeps values from one call to the next.
};

/// What a decoder holds and reads as it generates.
struct DecoderSize {
  double parameters = 0;     ///< With its head.
  double cache_values = 0;   ///< Keys and values for each token; 0 for another kind of cache.
  bool has_experts = false;  ///< Then a token reads only some of the weights.

  MLRACE_FIELDS(parameters, cache_values, has_experts)
};

/// What a model is and takes, as far as can be told without its weights.
struct Signature {
  std::string model_type;
  Family family;
  std::optional<int> max_tokens;
  bool takes_lora = true;
  std::string config;  ///< For the workers: JSON, with the library's defaults filled in.
  InputRecipe recipe;
  double parameters = 0;          ///< Of what a forward step runs; 0 if not known.
  double trained_parameters = 0;  ///< Of the part that trains.
  std::optional<DecoderSize> decoder;
  std::optional<ExportedGraph> graph;
  /// Looked for only if a case runs the model whole.
  std::optional<Head> head;
  std::string why_no_head = "it has no head that answers a task";
  NamedOutputs outputs;  ///< Empty unless it has several.

  [[nodiscard]] bool generates() const {
    return family == Family::decoder || family == Family::seq2seq || family == Family::speech;
  }
};

}  // namespace mlrace
