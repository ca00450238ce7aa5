#include "models/transformer_size.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "models/config.hpp"
#include "support/text.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

// Transformer-XL gives rarer words narrower vectors.
double embedding_parameters(const Json& config, double width) {
  std::vector<double> ends = config_numbers(config, "cutoffs");
  ends.push_back(config_number(config, {"vocab_size"}));
  double total = 0;
  double start = 0;
  for (const double end : ends) {
    total += (end - start) * width;
    start = end;
    width /= config_number(config, {"div_val"}, 1);
  }
  return total;
}

// Whether a feed-forward block has three matrices and not two. A config may leave out its
// architecture's defaults, and then only the name tells.
bool has_gate(const Json& config) {
  const auto starts = [&](const char* key, const char* start) {
    const Json value = config.value(key, Json());
    return value.is_string() && value.get<std::string>().starts_with(start);
  };
  const auto families = {"llama", "mistral", "mixtral",  "qwen", "gemma",
                         "phi3",  "phimoe",  "deepseek", "olmo", "gpt_oss"};
  return config.contains("rms_norm_eps") || starts("hidden_act", "silu") ||
         starts("feed_forward_proj", "gated") ||
         std::ranges::any_of(families,
                             [&](const char* family) { return starts("model_type", family); });
}

// The widths of all the feed-forward blocks together. Every expert is in memory, though a token
// passes through only a few.
double total_inner_width(const Json& config, double layers, double inner) {
  const double experts = config_number(
      config, {"num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts"});
  if (experts <= 1) return layers * inner;
  const double expert = config_number(config, {"moe_intermediate_size"}, inner);
  const double shared =
      config_number(config, {"shared_expert_intermediate_size", "shared_intermediate_size"},
                    config_number(config, {"n_shared_experts"}) * expert);
  const double always_dense = config_number(config, {"first_k_dense_replace"}) +
                              static_cast<double>(config_numbers(config, "mlp_only_layers").size());
  const double step = config_number(
      config,
      {"decoder_sparse_step", "moe_layer_freq", "interleave_moe_layer_step", "expert_layer_period"},
      1);
  const double sparse = std::max(0.0, layers - always_dense) / step;
  return sparse * (experts * expert + shared) +
         (layers - sparse) * config_number(config, {"intermediate_size_mlp"}, inner);
}

std::optional<ModelSize> one_transformer_size(const Json& config, const Case& spec) {
  const double width =
      config_number(config, {"hidden_size", "n_embd", "d_model", "dim", "emb_dim"});
  const double layers = config_number(
      config, {"num_hidden_layers", "n_layer", "n_layers", "num_layers", "encoder_layers"});
  if (width == 0 || layers == 0 || !config.value("vocab_size", Json(0)).is_number())
    return std::nullopt;
  const double heads =
      config_number(config, {"num_attention_heads", "n_head", "n_heads", "num_heads"}, 1);
  const double head = config_number(config, {"head_dim", "d_head", "d_kv"}, width / heads);
  const double inner = config_number(config,
                                     {"intermediate_size", "n_inner", "d_inner", "hidden_dim",
                                      "dff", "d_ff", "mlp_dim", "encoder_ffn_dim"},
                                     4 * width);
  const double key_heads = config_number(config, {"num_key_value_heads"}, heads);
  const bool is_gated = has_gate(config);
  const bool is_relative = config.contains("clamp_len");  // With a projection of the positions.
  const double attention = width * head * ((is_relative ? 3 : 2) * heads + 2 * key_heads);
  const auto stack_of = [&](double depth) {
    return depth * attention + (is_gated ? 3 : 2) * width * total_inner_width(config, depth, inner);
  };
  const double decoders =
      config.value("is_encoder_decoder", Json()) == true
          ? config_number(config, {"num_decoder_layers", "decoder_layers"}, layers)
          : 0;

  const double positions = config_number(config, {"max_position_embeddings", "n_positions"});
  const bool has_own_head = traits_of(spec.task).part == ModelPart::with_head &&
                            config.value("tie_word_embeddings", Json()) == false;
  ModelSize size{stack_of(layers) + stack_of(decoders) + decoders * attention +
                 (has_own_head ? 2 : 1) * embedding_parameters(config, width) +
                 (is_gated ? 0 : positions * width)};
  double tokens = spec.seq.value_or(kDefaultSeq) + spec.new_tokens.value_or(0);
  if (const double patch = config_number(config, {"patch_size"}); patch > 0) {
    size.image_size = capped<int>(config_number(config, {"image_size"}, 224));
    tokens = std::pow(*size.image_size / patch, 2);
  } else if (positions > 0) {
    size.max_tokens = capped<int>(positions);
  }
  // Fused attention holds no matrix of scores, but these models' position terms rule it out.
  const bool holds_scores = is_relative || config.contains("window_size");
  const double scores =
      holds_scores ? 3 * heads * tokens * (tokens + config_number(config, {"mem_len"})) : 0;
  size.working = tokens * (6 * width + 2 * inner) + scores;
  size.saved = (layers + decoders) * (tokens * (10 * width + 2 * inner) + scores / 8);
  return size;
}

}  // namespace

// A model that joins a language model to others has a config for each, and its text sets the shape.
std::optional<ModelSize> transformer_size(const Json& config, const Case& spec) {
  const Json text = config.value("text_config", Json());
  if (!text.is_object()) return one_transformer_size(config, spec);
  auto size = one_transformer_size(text, spec);
  if (!size) return std::nullopt;
  for (const char* name : {"vision_config", "audio_config"}) {
    const Json part = config.value(name, Json());
    if (part.is_object())
      size->parameters += one_transformer_size(part, spec).value_or(ModelSize{}).parameters;
  }
  return size;
}

}  // namespace mlrace
