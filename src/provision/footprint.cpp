#include "provision/footprint.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "domain/json.hpp"
#include "tasks/limits.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

constexpr double kFrameworkBytes = 0.7 * kGiB;

// Counts of values.
struct Size {
  double parameters = 0;
  double working = 0;  // For one sample, at the widest point of a forward pass.
  double saved = 0;    // For one sample, kept for the backward pass.
  std::optional<int> max_tokens;
  std::optional<int> image_size;
};

double number(const Json& config, std::initializer_list<const char*> keys, double otherwise = 0) {
  for (const char* key : keys) {
    const auto found = config.find(key);
    if (found != config.end() && found->is_number() && *found > 0) return *found;
  }
  return otherwise;
}

std::vector<double> numbers(const Json& config, const char* key) {
  std::vector<double> values;
  for (const Json& item : config.value(key, Json::array())) {
    if (item.is_number()) values.push_back(item);
  }
  return values;
}

// Capped, so that a few of them can be added.
template <typename Whole>
Whole whole(double value) {
  return static_cast<Whole>(
      std::min(value, static_cast<double>(std::numeric_limits<Whole>::max()) / 4));
}

// Transformer-XL gives rarer words narrower vectors.
double embedding_parameters(const Json& config, double width) {
  std::vector<double> ends = numbers(config, "cutoffs");
  ends.push_back(number(config, {"vocab_size"}));
  double total = 0;
  double start = 0;
  for (const double end : ends) {
    total += (end - start) * width;
    start = end;
    width /= number(config, {"div_val"}, 1);
  }
  return total;
}

std::optional<Size> transformer_size(const Json& config, const Case& spec) {
  const double width = number(config, {"hidden_size", "n_embd", "d_model", "dim", "emb_dim"});
  const double layers =
      number(config, {"num_hidden_layers", "n_layer", "n_layers", "num_layers", "encoder_layers"});
  if (width == 0 || layers == 0) return std::nullopt;
  const double heads = number(config, {"num_attention_heads", "n_head", "n_heads", "num_heads"}, 1);
  const double head = number(config, {"head_dim", "d_head", "d_kv"}, width / heads);
  const double inner = number(config,
                              {"intermediate_size", "n_inner", "d_inner", "hidden_dim", "dff",
                               "d_ff", "mlp_dim", "encoder_ffn_dim"},
                              4 * width);
  const double key_heads = number(config, {"num_key_value_heads"}, heads);
  const bool is_gated = config.contains("rms_norm_eps");
  const bool is_relative = config.contains("clamp_len");  // With a projection of the positions.
  const double attention = width * head * ((is_relative ? 3 : 2) * heads + 2 * key_heads);
  const double layer = attention + (is_gated ? 3 : 2) * width * inner;
  const double decoders = config.value("is_encoder_decoder", Json()) == true
                              ? number(config, {"num_decoder_layers", "decoder_layers"}, layers)
                              : 0;

  const double positions = number(config, {"max_position_embeddings", "n_positions"});
  const bool has_own_head =
      traits_of(spec.task).uses_head && config.value("tie_word_embeddings", Json()) == false;
  Size size{layers * layer + decoders * (layer + attention) +
            (has_own_head ? 2 : 1) * embedding_parameters(config, width) +
            (is_gated ? 0 : positions * width)};
  double tokens = spec.seq.value_or(kDefaultSeq) + spec.new_tokens.value_or(0);
  if (const double patch = number(config, {"patch_size"}); patch > 0) {
    size.image_size = whole<int>(number(config, {"image_size"}, 224));
    tokens = std::pow(*size.image_size / patch, 2);
  } else if (positions > 0) {
    size.max_tokens = whole<int>(positions);
  }
  // Fused attention holds no matrix of scores, but these models' position terms rule it out.
  const bool holds_scores = is_relative || config.contains("window_size");
  const double scores =
      holds_scores ? 3 * heads * tokens * (tokens + number(config, {"mem_len"})) : 0;
  size.working = tokens * (6 * width + 2 * inner) + scores;
  size.saved = (layers + decoders) * (tokens * (10 * width + 2 * inner) + scores / 8);
  return size;
}

// Two 3x3 convolutions, and a 1x1 one on the shortcut where the width changes.
double residual_block(double in, double out) {
  return 9 * out * (in + out) + (in == out ? 0 : in * out);
}

double unet_parameters(const Json& unet, const std::vector<double>& widths) {
  const double layers = number(unet, {"layers_per_block"}, 2);
  const double text = number(unet, {"cross_attention_dim"}, widths.back());
  const std::vector<double> depths = numbers(unet, "transformer_layers_per_block");
  const Json kinds = unet.value("down_block_types", Json::array());
  const auto attention = [&](std::size_t level) {
    const double width = widths[level];
    return 2 * width * width +
           (level < depths.size() ? depths[level] : 1) * width * (18 * width + 2 * text);
  };
  const auto block = [&](double in, double out) {
    return residual_block(in, out) + 4 * widths.front() * out;
  };
  double total = 2 * block(widths.back(), widths.back()) + attention(widths.size() - 1);
  for (std::size_t level = 0; level < widths.size(); ++level) {
    const double width = widths[level];
    const double finer = widths[level == 0 ? 0 : level - 1];
    const double coarser = widths[std::min(level + 1, widths.size() - 1)];
    total += block(finer, width) + block(coarser + width, width) + block(width + finer, width) +
             (layers - 1) * (block(width, width) + block(2 * width, width)) +
             9 * width * (width + finer) / (level == 0 ? 4 : 1);
    if (kinds.is_array() && level < kinds.size() &&
        dump_json(kinds[level]).find("Attn") != std::string::npos) {
      total += (2 * layers + 1) * attention(level);
    }
  }
  return total;
}

std::optional<Size> diffusion_size(const Json& config, const Case& spec) {
  const Json unet = config.value("unet", Json::object());
  const Json vae = config.value("vae", Json::object());
  const auto widths = numbers(unet, "block_out_channels");
  const auto vae_widths = numbers(vae, "block_out_channels");
  if (widths.empty() || vae_widths.empty()) return std::nullopt;
  const double reduction = std::exp2(static_cast<double>(vae_widths.size() - 1));
  const double side = number(config, {"image_size"}, number(unet, {"sample_size"}, 64) * reduction);
  Size size{.image_size = whole<int>(side)};
  if (!traits_of(spec.task).changes_weights) {
    size.parameters = unet_parameters(unet, widths);
    size.working = 40 * widths.front() * std::pow(side / reduction, 2);
    return size;
  }
  const double layers = number(vae, {"layers_per_block"}, 2);
  double pixels = side * side;
  double previous = vae_widths.front();
  for (const double width : vae_widths) {
    size.parameters += residual_block(previous, width) +
                       (layers - 1) * residual_block(width, width) + 9 * previous * previous;
    size.saved += (6 * layers + 2) * width * pixels;
    previous = width;
    pixels /= 4;
  }
  size.parameters += 2 * residual_block(previous, previous) + 4 * previous * previous;
  return size;
}

}  // namespace

std::optional<Footprint> estimate_footprint(const Json& config, const Case& spec) {
  const Json& body = config.at("model_type") == "sam" && config.contains("vision_config")
                         ? config["vision_config"]
                         : config;
  const auto size =
      config.contains("unet") ? diffusion_size(config, spec) : transformer_size(body, spec);
  if (!size) return std::nullopt;
  const Bytes least = state_bytes(size->parameters, spec);
  const double values =
      spec.batch * (size->working + (traits_of(spec.task).changes_weights ? size->saved : 0));
  const double rest = kFrameworkBytes + values * std::max(2.0, bytes_per_weight(spec.precision));
  return Footprint{size->parameters, least, least + whole<Bytes>(rest), size->max_tokens,
                   size->image_size};
}

}  // namespace mlrace
