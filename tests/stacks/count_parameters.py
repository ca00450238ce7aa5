"""Prints how many parameters each config describes: with its language head, or its denoiser."""

import json
import sys
from pathlib import Path

import torch
import transformers

counts = {}
for path in map(Path, sys.argv[1:]):
    config = json.loads(path.read_text())
    with torch.device("meta"):
        if "unet" in config:
            import diffusers

            model = diffusers.UNet2DConditionModel.from_config(config["unet"])
        else:
            has_own_head = config.get("tie_word_embeddings") is False
            auto = transformers.AutoModelForCausalLM if has_own_head else transformers.AutoModel
            model = auto.from_config(transformers.AutoConfig.for_model(**config))
    counts[path.stem] = sum(weight.numel() for weight in model.parameters())
print(json.dumps(counts))
