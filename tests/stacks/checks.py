"""What the tests of the real stacks share."""

import json
import tomllib

from harness import ROOT, statuses

CATALOGUE = tomllib.loads((ROOT / "data/catalogue.toml").read_text())
# Checks and times each stack, without the launches that a close race would ask for.
BRIEFLY = ("--protocol=classic", "--warmup=3", "--repeats=6")
# test_native.py has these.
SLOW_TO_EXPORT = ("openvino", "libtorch", "torch-aoti", "libtensorflow", "llama.cpp")
# Each has a large environment of its own, so only the full tests run them.
SLOW_TO_INSTALL = ("torchax", "executorch")

SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
GROUPED = {**SMALL, "num_key_value_heads": 1, "head_dim": 16}
UNET = {
    "_class_name": "UNet2DConditionModel",
    "sample_size": 8,
    "block_out_channels": [32, 64],
    "down_block_types": ["CrossAttnDownBlock2D", "DownBlock2D"],
    "up_block_types": ["UpBlock2D", "CrossAttnUpBlock2D"],
    "layers_per_block": 1,
    "attention_head_dim": 2,
    "cross_attention_dim": 16,
}
VAE = {
    "_class_name": "AutoencoderKL",
    "block_out_channels": [32, 64],
    "down_block_types": ["DownEncoderBlock2D"] * 2,
    "up_block_types": ["UpDecoderBlock2D"] * 2,
}
TINY = {
    "albert": {**SMALL, "embedding_size": 16},
    "bert": {**SMALL, "num_hidden_layers": 1, "hidden_dropout_prob": 0.5},
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
    "gpt2": {"n_embd": 32, "n_layer": 1, "n_head": 2, "bos_token_id": 0, "eos_token_id": 0},
    "resnet": {"depths": [1, 2], "hidden_sizes": [256, 512]},
    "t5": {"d_model": 32, "num_layers": 2, "d_ff": 64, "num_heads": 2, "d_kv": 16},
    "vit": {**SMALL, "image_size": 32, "patch_size": 8},
    "whisper": {
        "d_model": 32,
        **dict.fromkeys(["encoder_layers", "decoder_layers"], 1),
        **dict.fromkeys(["encoder_attention_heads", "decoder_attention_heads"], 2),
        **dict.fromkeys(["encoder_ffn_dim", "decoder_ffn_dim"], 64),
        **dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 0),
        "decoder_start_token_id": 2,
        "max_source_positions": 10,
        "num_mel_bins": 8,
    },
    "sam": {
        "vision_config": {
            **{**SMALL, "mlp_dim": 64, "image_size": 64, "patch_size": 8},
            **{"window_size": 3, "global_attn_indexes": [1]},
        },
        "prompt_encoder_config": {"image_size": 64, "patch_size": 8},
    },
    "diffusion": {"unet": UNET, "vae": VAE},
    "ctrl": {"n_embd": 32, "n_layer": 1, "n_head": 2, "dff": 64},
    # Weights large enough to tell one GELU from the other.
    "openai-gpt": {"n_embd": 32, "n_layer": 1, "n_head": 2, "initializer_range": 0.2},
    "transfo-xl": {
        **dict.fromkeys(["d_model", "d_embed", "d_inner"], 32),
        **{"n_layer": 1, "n_head": 2, "d_head": 16, "cutoffs": [20, 40], "mem_len": 8},
    },
    "xlm": {"emb_dim": 32, "n_layers": 1, "n_heads": 2},
    "xlnet": {"d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 64},
    **dict.fromkeys(["roberta", "xlm-roberta"], SMALL),
    **dict.fromkeys(["gemma", "llama", "mistral", "qwen2", "qwen3"], GROUPED),
}


def stacks_with(key, value, leaving_out=SLOW_TO_EXPORT):
    """The built-in stacks that the catalogue gives this task, precision, API or device."""
    usual = {
        "tasks": ["forward"],
        "precisions": ["fp32"],
        "apis": ["low"],
        "devices": ["cpu", "cuda"],
    }[key]
    return [
        stack["name"]
        for stack in CATALOGUE["stack"]
        if "environment" in stack
        and value in stack.get(key, usual)
        and stack["name"] not in (*leaving_out, *SLOW_TO_INSTALL)
    ]


def run(mlrace, model, stacks, *args, status=0):
    return mlrace.case(model, "--stack", ",".join(stacks), *args, *BRIEFLY, status=status)


def assert_all_match(case, names):
    assert statuses(case) == dict.fromkeys(names, "ok"), statuses(case)
    for result in case["results"].values():
        assert result["agreement"]["state"] == "match"
        assert result["agreement"]["error"] <= result["agreement"]["limit"]
        if case["task"] in ("forward", "generate"):
            assert result["agreement"]["error"] < 1e-5


def write_data(folder, name="data.jsonl", **columns):
    rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    (folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return f"--data={folder / name}"


def assert_quality(case, metric, value):
    """Every contender matches the reference, and has this quality."""
    assert_all_match(case, case["results"])
    for result in case["results"].values():
        quality = result["quality"]
        assert quality["metric"] == metric
        assert abs(quality["value"] - value) < 1e-9, (quality, value)
        assert abs(quality["drop"]) < 1e-9, quality
        assert quality["same_answers"] == 1, quality
