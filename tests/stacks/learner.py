"""A user's own training step, with the learning rate that `--set NAME:rate=...` gives."""

import torch
import transformers


def prepare(case):
    model = transformers.AutoModel.from_pretrained(case.model_dir).eval()
    inputs = {name: torch.tensor(array) for name, array in case.inputs.items()}
    weight, bias = (inputs.pop(name).requires_grad_() for name in ("head_weight", "head_bias"))
    labels = inputs.pop("labels")
    del inputs["label_weights"]
    rate = float(case.options["rate"])
    optimizer = torch.optim.AdamW([*model.parameters(), weight, bias], rate, eps=1e-10)

    def step():
        logits = model(**inputs).last_hidden_state[:, 0] @ weight + bias
        loss = torch.nn.functional.cross_entropy(logits, labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss

    return step
