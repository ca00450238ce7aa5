#include "models/transformers.hpp"

#include <cmath>

#include "models/checkpoint_source.hpp"
#include "models/config.hpp"
#include "models/weight_files.hpp"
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

std::optional<ModelSize> transformer_size(const Json& config, const Case& spec) {
  const double width =
      config_number(config, {"hidden_size", "n_embd", "d_model", "dim", "emb_dim"});
  const double layers = config_number(
      config, {"num_hidden_layers", "n_layer", "n_layers", "num_layers", "encoder_layers"});
  if (width == 0 || layers == 0) return std::nullopt;
  const double heads =
      config_number(config, {"num_attention_heads", "n_head", "n_heads", "num_heads"}, 1);
  const double head = config_number(config, {"head_dim", "d_head", "d_kv"}, width / heads);
  const double inner = config_number(config,
                                     {"intermediate_size", "n_inner", "d_inner", "hidden_dim",
                                      "dff", "d_ff", "mlp_dim", "encoder_ffn_dim"},
                                     4 * width);
  const double key_heads = config_number(config, {"num_key_value_heads"}, heads);
  const bool is_gated = config.contains("rms_norm_eps");
  const bool is_relative = config.contains("clamp_len");  // With a projection of the positions.
  const double attention = width * head * ((is_relative ? 3 : 2) * heads + 2 * key_heads);
  const double layer = attention + (is_gated ? 3 : 2) * width * inner;
  const double decoders =
      config.value("is_encoder_decoder", Json()) == true
          ? config_number(config, {"num_decoder_layers", "decoder_layers"}, layers)
          : 0;

  const double positions = config_number(config, {"max_position_embeddings", "n_positions"});
  const bool has_own_head =
      traits_of(spec.task).uses_head && config.value("tie_word_embeddings", Json()) == false;
  ModelSize size{layers * layer + decoders * (layer + attention) +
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

// Even a folder without a config, so that the error can say what is missing.
bool TransformersSource::claims_files(const Strings& /*names*/) const { return true; }

Strings TransformersSource::needed_files(const Model& model, const Strings& names,
                                         const SetupContext& setup) const {
  if (!contains(names, kConfigFile)) {
    throw InputError("{} has no {}; give a transformers or diffusers model", model.name,
                     kConfigFile);
  }
  Strings needed{std::string(kConfigFile)};
  if (model.weights == Weights::pretrained) {
    const Strings weights = weight_files(names);
    if (weights.empty()) {
      throw InputError(
          "{} has no {} or pytorch_model.bin; add the weights, or pass --weights random",
          model.name, kWeightsFile);
    }
    needed.insert(needed.end(), weights.begin(), weights.end());
  }

  const Plan& plan = setup.plan;
  const bool needs_tokenizer =
      setup.ships_tokenizer || plan.has_users_code() || !plan.texts.empty();
  for (const std::string& name : names) {
    const bool is_trusted_code = plan.trust_remote_code && name.ends_with(".py");
    if (is_trusted_code || (needs_tokenizer && is_tokenizer_file(name))) needed.push_back(name);
  }
  return needed;
}

bool TransformersSource::has_weights(const Strings& names) const {
  return !weight_files(names).empty();
}

std::optional<ModelSize> TransformersSource::size(const Json& config, const Case& spec) const {
  return transformer_size(config, spec);
}

const CheckpointSource& transformers_source() {
  static const TransformersSource source({.name = "transformers"});
  return source;
}

}  // namespace mlrace
