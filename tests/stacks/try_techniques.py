"""Holds each PyTorch technique against the plain model, and saves how far it is off."""

import copy
import json
import sys
from pathlib import Path

import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

import recorded_graphs
from checks import TINY
from harness import ROOT

sys.path.insert(0, str(ROOT / "workers/python"))
from mlrace_worker.techniques import (
    torch_blocks,
    torch_cuda,
    torch_decoding,
    torch_tokens,
    torch_training,
)

LENGTHS = torch.tensor([3, 24, 5, 9, 2, 7, 4, 6])
TECHNIQUES = {
    "packed": torch_tokens.pack_tokens,
    "grouped": lambda model: torch_tokens.group_by_length(model, 4),
    "checkpointed": torch_blocks.checkpoint_blocks,
    "packed and checkpointed": lambda model: (
        torch_tokens.pack_tokens(model) + torch_blocks.checkpoint_blocks(model)
    ),
}


def build(kind, auto=transformers.AutoModelForSequenceClassification):
    torch.manual_seed(0)
    fields = {**TINY[kind], "vocab_size": 99, "pad_token_id": 0, "num_hidden_layers": 2}
    config = transformers.AutoConfig.for_model(kind, **fields, initializer_range=0.2)
    return auto.from_config(config).eval()


def batch_of(seed, pads_left=False):
    generator = torch.Generator().manual_seed(seed)
    mask = (torch.arange(24) < LENGTHS.roll(seed)[:, None]).long()
    mask = mask.flip(1) if pads_left else mask
    ids = torch.randint(3, 99, mask.shape, generator=generator) * mask
    labels = torch.randint(0, 2, (len(mask),), generator=generator)
    return {"input_ids": ids, "attention_mask": mask, "labels": labels}


def distance(ours, theirs):
    ours, theirs = (torch.cat([one.flatten() for one in some]) for some in (ours, theirs))
    return ((ours - theirs).norm() / theirs.norm()).item()


def learn(model, pads_left):
    """Two passes before one backward, as in contrastive training."""
    with FlopCounterMode(display=False) as counter:
        outputs = [model(**batch_of(seed, pads_left), use_cache=False) for seed in (0, 1)]
    sum(one.loss for one in outputs).backward()
    gradients = [one.grad for one in model.parameters() if one.grad is not None]
    return [one.logits for one in outputs], gradients, counter.get_total_flops()


def try_on(kind, technique, pads_left=False):
    plain, changed = build(kind), build(kind)
    TECHNIQUES[technique](changed)
    ours, theirs = learn(changed, pads_left), learn(plain, pads_left)
    error = max(distance(ours[0], theirs[0]), distance(ours[1], theirs[1]))
    return {"error": error, "work": ours[2] / theirs[2]}


def losses_of(accumulation=1, kind="fused", graphed=False):
    model = build("bert")
    optimizer = torch_training.make_adamw(model.parameters(), kind, lr=1e-3)
    step = torch_training.training_step(
        lambda **batch: model(**batch).loss, optimizer, True, accumulation
    )
    step = torch_cuda.graphed(step, has_effects=True) if graphed else step
    return [step(**batch_of(seed)).item() for seed in range(6)]


def graph_errors():
    plain = build("bert")
    replayed = copy.deepcopy(plain)
    replayed.forward = torch_cuda.graphed(replayed.forward)
    batches = [batch_of(0), batch_of(1), {k: v[:3] for k, v in batch_of(2).items()}, batch_of(3)]
    with torch.no_grad():
        ours, theirs = ([one(**batch).logits for batch in batches] for one in (replayed, plain))
    found = {"forward": distance(ours, theirs), "replays": recorded_graphs.Graph.replays}
    return {**found, "losses": losses_of(graphed=True)}


def decode(kind, change):
    """Whether the texts stay the same, and the number of replays."""
    is_decoder = kind != "t5"
    auto = transformers.AutoModelForCausalLM if is_decoder else transformers.AutoModelForSeq2SeqLM
    plain, changed = build(kind, auto), build(kind, auto)
    change(changed)
    prompts = [torch.randint(3, 99, shape) for shape in ((2, 3), (2, 9), (2, 9), (1, 4))]

    def texts(model):
        settings = {"max_new_tokens": 8, "eos_token_id": None, "decoder_start_token_id": 0}
        return [model.generate(prompt, **settings).tolist() for prompt in prompts]

    recorded_graphs.Graph.replays = 0
    return texts(changed) == texts(plain), recorded_graphs.Graph.replays


def graph_whole_pass(model):
    model.forward = torch_cuda.graphed(model.forward)


def main():
    kinds = ("bert", "distilbert", "roberta", "llama", "gpt2", "qwen3")
    found = {
        "techniques": {
            f"{technique} {kind}": try_on(kind, technique)
            for kind in kinds
            for technique in TECHNIQUES
        },
        "on the left": [try_on("llama", one, pads_left=True) for one in ("packed", "grouped")],
        "losses": [losses_of(), losses_of(3), losses_of(kind="loop"), losses_of(kind="foreach")],
    }
    with recorded_graphs.in_place_of_cuda():
        found["graphs"] = graph_errors()
        found["by pass"] = decode("llama", graph_whole_pass)
        decoders = ("llama", "mistral", "gemma2", "t5")
        found["by step"] = {one: decode(one, torch_decoding.decode_graphed) for one in decoders}
    Path(sys.argv[1], "found.json").write_text(json.dumps(found))


main()
