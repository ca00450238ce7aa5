#pragma once

#include "models/checkpoint_source.hpp"

namespace mlrace {

/// A diffusers pipeline. mlrace uses two of its parts: the denoiser, which is `unet` or
/// `transformer`, and the `vae`. It joins their configs into one, under those names.
const CheckpointSource& diffusers_source();

}  // namespace mlrace
