#pragma once

#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "support/files.hpp"
#include "support/text.hpp"

namespace mlrace {

// The layout of a diffusers folder. mlrace uses two of its parts: the denoiser, which is `unet` or
// `transformer`, and the `vae`. It joins their configs into one, under those names.

constexpr std::string_view kPipelineFile = "model_index.json";
constexpr std::string_view kPipelineType = "diffusion";
constexpr std::string_view kPartWeights = "diffusion_pytorch_model";

/// The files in `folder` and in its parts, by their relative paths.
Strings pipeline_files_in(const Path& folder);
/// The parts that have a config among `names`. Throws InputError if there is no denoiser.
Strings pipeline_parts(const Strings& names, const std::string& model);
/// Those of `names` that hold the part's weights.
Strings part_weight_files(const Strings& names, const std::string& part);

/// The joint config of the pipeline in `folder`. Throws InputError.
nlohmann::ordered_json read_pipeline_config(const Path& folder);
/// The parts that a joint config has.
Strings parts_in(const nlohmann::ordered_json& config);

}  // namespace mlrace
