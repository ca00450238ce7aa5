"""A user's own stack for a denoiser, which diffusers itself loads from `--set NAME:folder=...`."""

import json
from pathlib import Path

import diffusers
import torch

# A 16-pixel image, halved by the VAE, in 4 channels. Flux and Qwen pack it into 4x4 patches.
LATENT, PACKED_LATENT = (4, 8, 8), (16, 16)
ADDED_CONDITIONS = {"sdxl": ("text_embeds", "time_ids"), "pixart": ("resolution", "aspect_ratio")}


def prepare(case):
    folder = Path(case.options["folder"])
    ((part, (_, kind)),) = json.loads((folder / "model_index.json").read_text()).items()
    denoiser = getattr(diffusers, kind).from_pretrained(folder / part).requires_grad_(False)

    inputs = {name: torch.tensor(array) for name, array in case.inputs.items()}
    latent = inputs["sample" if part == "unet" else "hidden_states"]
    is_packed = folder.name in ("flux", "qwen")
    assert latent.shape == (case.batch, *(PACKED_LATENT if is_packed else LATENT)), latent.shape
    assert latent.std() > 0, "the latent is no noise"

    if names := ADDED_CONDITIONS.get(folder.name):
        inputs["added_cond_kwargs"] = {name: inputs.pop(name) for name in names}
    if folder.name == "flux":
        inputs.update(img_ids=inputs["img_ids"][0], txt_ids=inputs["txt_ids"][0])
    if folder.name == "qwen":
        inputs["img_shapes"] = [[(1, 4, 4)]] * case.batch
    return lambda: denoiser(**inputs).sample
