"""Saves small checkpoints as transformers' users do, with a task head and heavy dropout."""

import sys
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = ["[PAD]", "[UNK]", "the", "race", "is", "not", "to", "swift"]

folder = Path(sys.argv[1])
torch.manual_seed(0)
config = transformers.BertConfig(
    vocab_size=len(WORDS),
    hidden_size=32,
    num_hidden_layers=2,
    num_attention_heads=2,
    intermediate_size=64,
    hidden_dropout_prob=0.5,
    attention_probs_dropout_prob=0.5,
)
model = transformers.BertForMaskedLM(config)
for weight in model.parameters():
    weight.data.add_(torch.randn_like(weight), alpha=0.05)

model.save_pretrained(folder / "my bert", max_shard_size="40KB")
words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "[UNK]"))
words.pre_tokenizer = pre_tokenizers.Whitespace()
tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="[PAD]")
tokenizer.save_pretrained(folder / "my bert")

config.save_pretrained(folder / "pickled")
torch.save(model.state_dict(), folder / "pickled/pytorch_model.bin")

sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
config = transformers.ViTConfig(image_size=32, patch_size=8, intermediate_size=64, **sizes)
transformers.ViTForImageClassification(config).save_pretrained(folder / "vit")
