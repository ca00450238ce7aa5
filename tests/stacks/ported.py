"""Checkpoints with a head, for every architecture that a port has.

ported.py list FRAMEWORK        prints the port's model types
ported.py save FOLDER TYPE...   saves a small checkpoint of each, in PyTorch
ported.py load FOLDER FRAMEWORK prints why each one does not load, or null
"""

import importlib
import json
import sys
from pathlib import Path

import transformers

PREFIXES = {"jax": "flax", "tensorflow": "tf"}
HEADS = (
    *("SEQ_TO_SEQ_CAUSAL_LM", "SPEECH_SEQ_2_SEQ", "MASKED_LM", "CAUSAL_LM", "CTC"),
    *(
        "ZERO_SHOT_IMAGE_CLASSIFICATION",
        "IMAGE_CLASSIFICATION",
        "SEQUENCE_CLASSIFICATION",
        "PRETRAINING",
        "QUESTION_ANSWERING",
    ),
)
DEPTHS = ("num_hidden_layers", "encoder_layers", "decoder_layers", "num_decoder_layers")
WIDTHS = {
    **dict.fromkeys(["hidden_size", "intermediate_size", "embedding_size", "emb_dim"], 64),
    **dict.fromkeys(["num_attention_heads", "num_key_value_heads", "decoder_attention_heads"], 2),
    **{"head_dim": 32, "rotary_dim": 16, "vocab_size": 60_000},
}


TOWER = {"num_hidden_layers": 1}
NEEDED = {
    "beit": TOWER,
    "dinov2": TOWER,
    "wav2vec2": {"do_stable_layer_norm": True, "feat_extract_norm": "layer", **TOWER},
    "cvt": {"image_size": 224},
    "esm": {"vocab_size": 33, "pad_token_id": 1, **TOWER},
    "funnel": {"block_sizes": [1, 1]},
    "gpt_neo": {"num_layers": 1, "attention_types": [[["global"], 1]], "hidden_size": 64},
    "vision-text-dual-encoder": {
        "vision_config": {"model_type": "vit", **TOWER},
        "text_config": {"model_type": "bert", **TOWER},
    },
}


def ported_types(framework):
    prefix = PREFIXES[framework]
    module = importlib.import_module(f"transformers.models.auto.modeling_{prefix}_auto")
    return list(getattr(module, f"{prefix.upper()}_MODEL_MAPPING_NAMES"))


def save(folder, model_type):
    names = (getattr(transformers, f"MODEL_FOR_{head}_MAPPING") for head in HEADS)
    config = transformers.AutoConfig.for_model(model_type, **NEEDED.get(model_type, {}))
    found = (
        one[type(config)] for one in (*names, transformers.MODEL_MAPPING) if type(config) in one
    )
    with_head = next(found)
    with_head = with_head[0] if isinstance(with_head, tuple) else with_head
    changes = {} if model_type in NEEDED else dict.fromkeys(DEPTHS, 1)
    if getattr(config, "hidden_size", 0) > 1024:
        changes.update(WIDTHS)
    for key, value in changes.items():
        if isinstance(getattr(config, key, None), int) and not hasattr(config, "depths"):
            setattr(config, key, min(value, getattr(config, key)))
    with_head(config).half().save_pretrained(folder / model_type)


def why_not(folder, framework):
    from mlrace_worker import sources
    from mlrace_worker.models import ModelSpec

    source = sources.find(str(folder), False)
    try:
        (source.load_flax if framework == "jax" else source.load_tensorflow)(ModelSpec())
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:200]
    return None


match sys.argv[1:]:
    case ["list", framework]:
        print(json.dumps(ported_types(framework)))
    case ["save", folder, *model_types]:
        for model_type in model_types:
            try:
                save(Path(folder), model_type)
            except Exception as error:  # PyTorch's release has lost it, or it has no defaults.
                print(model_type, repr(error)[:200])
    case ["load", folder, framework]:
        saved = [
            one for one in ported_types(framework) if Path(folder, one, "config.json").exists()
        ]
        print(json.dumps({one: why_not(Path(folder, one), framework) for one in saved}))
