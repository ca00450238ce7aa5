"""A user's own stack for a transformers model, with a fault that `--set NAME:fault=...` picks."""

import torch
import transformers


def prepare(case):
    fault = case.options.get("fault")
    model = transformers.AutoModel.from_pretrained(case.model_dir).requires_grad_(False)
    if fault == "transposed":
        weight = model.encoder.layer[1].attention.output.dense.weight
        weight.copy_(weight.T.clone())
    elif fault == "no-biases":
        for name, weight in model.named_parameters():
            if name.endswith("bias"):
                weight.zero_()
    elif fault == "dropout":
        model.train()
    elif fault == "bf16":
        model.bfloat16()
    inputs = {name: torch.tensor(array) for name, array in case.inputs.items()}
    return lambda: model(**inputs).last_hidden_state
