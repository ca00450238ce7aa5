#include "models/diffusers_size.hpp"

#include <cmath>

#include "models/config.hpp"
#include "models/footprint.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

// Two 3x3 convolutions, and a 1x1 one on the shortcut where the width changes.
double residual_block(double in, double out) {
  return 9 * out * (in + out) + (in == out ? 0 : in * out);
}

double unet_parameters(const Json& unet, const std::vector<double>& widths) {
  const double layers = config_number(unet, {"layers_per_block"}, 2);
  const double text = config_number(unet, {"cross_attention_dim"}, widths.back());
  const std::vector<double> depths = config_numbers(unet, "transformer_layers_per_block");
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

}  // namespace

std::optional<ModelSize> diffusion_size(const Json& config, const Case& spec) {
  const Json unet = config.value("unet", Json::object());
  const Json vae = config.value("vae", Json::object());
  const auto widths = config_numbers(unet, "block_out_channels");
  const auto vae_widths = config_numbers(vae, "block_out_channels");
  if (widths.empty() || vae_widths.empty()) return std::nullopt;
  const double reduction = std::exp2(static_cast<double>(vae_widths.size() - 1));
  const double side =
      config_number(config, {"image_size"}, config_number(unet, {"sample_size"}, 64) * reduction);
  ModelSize size{.image_size = capped<int>(side)};
  if (!traits_of(spec.task).changes_weights) {
    size.parameters = unet_parameters(unet, widths);
    size.working = 40 * widths.front() * std::pow(side / reduction, 2);
    return size;
  }
  const double layers = config_number(vae, {"layers_per_block"}, 2);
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

}  // namespace mlrace
