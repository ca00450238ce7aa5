"""Trains a tiny chat model on mlrace's prose, and notes what transformers itself makes of it."""

import json
import sys
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from harness import ROOT

WINDOW = 256
TEMPLATE = (
    "<s>{% for one in messages %}Q: {{ one.content | trim }}</s>{% endfor %}"
    "{% if add_generation_prompt %}A:{% endif %}"
)
PROMPTS = ["The tides are", "  Zoë's 😀 bread "]

folder = Path(sys.argv[1])
prose = (ROOT / "data/prose.txt").read_text().strip()
pieces = Tokenizer(models.BPE())
pieces.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
pieces.decoder = decoders.ByteLevel()
alphabet = pre_tokenizers.ByteLevel.alphabet()
pieces.train_from_iterator(
    [prose],
    trainers.BpeTrainer(vocab_size=512, special_tokens=["<s>", "</s>"], initial_alphabet=alphabet),
)
pieces.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
tokenizer = transformers.PreTrainedTokenizerFast(
    tokenizer_object=pieces, bos_token="<s>", eos_token="</s>", chat_template=TEMPLATE
)
tokens = torch.tensor(tokenizer.encode(prose))

torch.manual_seed(0)
sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
config = transformers.LlamaConfig(
    **sizes,
    **{"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 512},
    **{"max_position_embeddings": WINDOW, "bos_token_id": 0, "eos_token_id": 1},
    tie_word_embeddings=True,
)
model = transformers.LlamaForCausalLM(config)
optimizer = torch.optim.Adam(model.parameters(), 5e-3)
for _ in range(120):
    batch = tokens.unfold(0, WINDOW, 1)[torch.randint(len(tokens) - WINDOW, (3,))]
    model(batch, labels=batch).loss.backward()
    optimizer.step()
    optimizer.zero_grad()
model.eval().save_pretrained(folder / "chat")
tokenizer.save_pretrained(folder / "chat")


def perplexity(text):
    ids = torch.tensor(tokenizer.encode(text))
    windows = ids.unfold(0, min(WINDOW, len(ids)), WINDOW).clone()
    windows[:, 0] = 0
    labels = windows.clone()
    labels[:, : windows.shape[1] // 2 + 1] = -100
    return model(windows, labels=labels).loss.exp().item()


def continuation(ids, count):
    made = model.generate(torch.tensor([ids]), max_new_tokens=count, do_sample=False)
    return tokenizer.decode(made[0, len(ids) :], skip_special_tokens=True)


def as_chat(prompt):
    messages = [{"role": "user", "content": prompt}]
    return tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]


lines = ["The cat heard the river rise.", "Bread, salt and a higher bridge."]
answers = {
    "perplexity": perplexity(prose),
    "lines": lines,
    "perplexity_of_lines": perplexity("\n".join(lines)),
    "sample": continuation(tokens[:24].tolist(), 8),
    "replies": {prompt: continuation(as_chat(prompt), 12) for prompt in PROMPTS},
}
(folder / "answers.json").write_text(json.dumps(answers))
