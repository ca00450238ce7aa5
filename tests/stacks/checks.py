"""What the tests of the real stacks share."""

import json
import tomllib
from pathlib import Path

from harness import ROOT, statuses

CATALOGUE = tomllib.loads((ROOT / "data/catalogue.toml").read_text())
# Checks and times each stack, without the launches that a close race would ask for.
BRIEFLY = ("--protocol=classic", "--warmup=3", "--repeats=6")
ONCE = "protocol='classic', warmup=1, repeats=1"  # As keywords in Python.
# test_native.py has these.
SLOW_TO_EXPORT = ("openvino", "libtorch", "torch-aoti", "libtensorflow", "llama.cpp", "tensorrt")
# test_language_models.py has these, which only generate.
GENERATORS = ("onnxruntime-genai", "ctranslate2")
# Each has a large environment of its own, so only the full tests run them.
SLOW_TO_INSTALL = ("torchax", "executorch")

SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
GROUPED = {**SMALL, "num_key_value_heads": 1, "head_dim": 16}
# Weights large enough for positions, and the scale of attention, to matter.
SHARP = {**GROUPED, "initializer_range": 0.2, "max_position_embeddings": 256}
PATCHES = {**SMALL, "image_size": 32, "patch_size": 8}
# The window is shorter than the tests' sequences.
WINDOWED = {**GROUPED, "sliding_window": 5, "query_pre_attn_scalar": 16}
EXPERTS = {**GROUPED, "num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
BOTH_ATTENTIONS = {"layer_types": ["sliding_attention", "full_attention"], "vocab_size": 99}
GEMMA_3 = {**WINDOWED, "num_hidden_layers": 6, "vocab_size": 99}
GEMMA_4 = {
    **GROUPED,
    **BOTH_ATTENTIONS,
    **{"sliding_window": 5, "global_head_dim": 32, "num_kv_shared_layers": 0},
    **{"vocab_size_per_layer_input": 99, "hidden_size_per_layer_input": 8},
}
QWEN_3_5 = {
    **GROUPED,
    **{"layer_types": ["linear_attention", "full_attention"], "vocab_size": 99},
    **{"linear_key_head_dim": 8, "linear_value_head_dim": 8},
    **{"linear_num_key_heads": 2, "linear_num_value_heads": 4},
}
QWEN_VISION = {"depth": 1, "hidden_size": 32, "num_heads": 2, "out_hidden_size": 32}
SEQ2SEQ = {
    "d_model": 32,
    **dict.fromkeys(["encoder_layers", "decoder_layers"], 1),
    **dict.fromkeys(["encoder_attention_heads", "decoder_attention_heads"], 2),
    **dict.fromkeys(["encoder_ffn_dim", "decoder_ffn_dim"], 64),
}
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
    **dict.fromkeys(["vit", "deit", "dinov2", "dinov2_with_registers", "dinov3_vit"], PATCHES),
    "whisper": {
        **SEQ2SEQ,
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
    "bart": SEQ2SEQ,
    "esm": {**SMALL, "position_embedding_type": "rotary", "pad_token_id": 1, "mask_token_id": 2},
    "gemma2": WINDOWED,
    "gemma3_text": GEMMA_3,
    "gemma3": {"text_config": GEMMA_3, "vision_config": PATCHES, "mm_tokens_per_image": 1},
    "gemma4_text": GEMMA_4,
    "gemma4": {"text_config": GEMMA_4},
    "gpt_oss": {**WINDOWED, "num_local_experts": 4, "num_experts_per_tok": 2},
    "phi3": {**GROUPED, "pad_token_id": 0, "eos_token_id": 0},
    "mixtral": {**GROUPED, "num_local_experts": 4},
    "qwen2_moe": {**EXPERTS, "shared_expert_intermediate_size": 32},
    "qwen3_moe": EXPERTS,
    "qwen3_5": {"text_config": QWEN_3_5, "vision_config": QWEN_VISION},
    "qwen3_5_moe": {"text_config": {**EXPERTS, **QWEN_3_5}, "vision_config": QWEN_VISION},
    "smollm3": {**GROUPED, "no_rope_layer_interval": 2, "pad_token_id": 0},
    "swin": {
        "embed_dim": 16,
        "depths": [2, 2],
        "num_heads": [2, 4],
        "window_size": 2,
        "image_size": 32,
    },
    "t5gemma": {side: {**GROUPED, "vocab_size": 99} for side in ("encoder", "decoder")},
    "t5gemma2": {
        "encoder": {"text_config": GEMMA_3, "vision_config": PATCHES, "mm_tokens_per_image": 1},
        "decoder": GEMMA_3,
    },
}


def stacks_with(key, value, leaving_out=(*SLOW_TO_EXPORT, *GENERATORS, "torch-graphs")):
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


def tune(mlrace, model, data, *args, stack="onnxruntime", threads=1, status=0):
    brief = ("--budget=1s", f"--threads={threads}", f"--stack={stack}", "--output=out")
    return mlrace.json("tune", model, data, *brief, *args, status=status)


def predict(mlrace, *args, lines=(), bundle="out", status=0):
    (mlrace.folder / "lines.txt").write_text("".join(f"{line}\n" for line in lines))
    with (mlrace.folder / "lines.txt").open() as given:
        printed = mlrace("predict", bundle, *args, stdin=given, status=status).stdout
    return [json.loads(line) for line in printed.splitlines()]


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


def cached(mlrace, kind, label):
    entries = mlrace.json("cache", "list", kind)
    return Path(next(entry["path"] for entry in entries if entry["label"].endswith(label)))
