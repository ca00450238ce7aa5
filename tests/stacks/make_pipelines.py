"""Saves small diffusers pipelines, as far as mlrace reads them: the denoiser and the VAE."""

import json
import sys
from pathlib import Path

import diffusers
import torch

from checks import UNET, VAE

HEADS = {"num_layers": 1, "num_attention_heads": 2, "attention_head_dim": 8}
PATCHES = {**HEADS, "sample_size": 8, "in_channels": 4, "out_channels": 4}
PACKED = {**HEADS, "in_channels": 16, "joint_attention_dim": 16, "axes_dims_rope": [2, 2, 4]}
DENOISERS = {
    "sd": ("UNet2DConditionModel", UNET),
    "sdxl": (
        "UNet2DConditionModel",
        {
            **UNET,
            "addition_embed_type": "text_time",
            "addition_time_embed_dim": 4,
            "projection_class_embeddings_input_dim": 40,
        },
    ),
    "sd3": (
        "SD3Transformer2DModel",
        {
            **PATCHES,
            "joint_attention_dim": 12,
            "caption_projection_dim": 16,
            "pooled_projection_dim": 8,
        },
    ),
    "flux": (
        "FluxTransformer2DModel",
        {**PACKED, "num_single_layers": 1, "pooled_projection_dim": 8, "guidance_embeds": True},
    ),
    "qwen": ("QwenImageTransformer2DModel", {**PACKED, "out_channels": 4}),
    "pixart": (
        "PixArtTransformer2DModel",
        {
            **PATCHES,
            "num_attention_heads": 3,
            "cross_attention_dim": 24,
            "caption_channels": 12,
            "use_additional_conditions": True,
        },
    ),
    "sana": (
        "SanaTransformer2DModel",
        {
            **PATCHES,
            "num_cross_attention_heads": 2,
            "cross_attention_head_dim": 8,
            "cross_attention_dim": 16,
            "caption_channels": 12,
        },
    ),
}

torch.manual_seed(0)
for name, (kind, config) in DENOISERS.items():
    folder = Path(sys.argv[1], name)
    part = "unet" if "UNet" in kind else "transformer"
    denoiser = getattr(diffusers, kind).from_config(config)
    # Pickled, sharded and as a variant: each as some published pipelines are.
    denoiser.save_pretrained(
        folder / part,
        safe_serialization=name != "sdxl",
        max_shard_size="1MB" if name == "sd" else "1GB",
    )
    vae = diffusers.AutoencoderKL.from_config(VAE)
    vae.save_pretrained(folder / "vae", variant="fp16" if name == "sd" else None)
    (folder / "model_index.json").write_text(json.dumps({part: ["diffusers", kind]}))
