"""Saves an embedder and a reranker with many settings, a collection, and the library's answers."""

import csv
import json
import sys
from pathlib import Path

import torch
import transformers as hf
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from harness import ROOT

folder = Path(sys.argv[1])
torch.manual_seed(0)
with (ROOT / "examples/reviews.csv").open() as file:
    TEXTS = [row["text"] for row in csv.DictReader(file)][:40]
QUERIES = [" ".join(text.split()[:4]) for text in TEXTS[:12]]
LATER = ["The Zorblax, a zorblax.", "ΟΔΟΣ 5 µm bro\ufffdken", "", "on " * 200]

tokenizer = hf.BertTokenizer(model_max_length=64).train_new_from_iterator([*TEXTS, "οδοσ µm"], 500)
tokenizer.add_tokens(["zorblax"])
sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
sizes |= {"num_hidden_layers": 2, "vocab_size": len(tokenizer), "initializer_range": 0.3}
for part in (hf.BertModel(hf.BertConfig(**sizes, output_hidden_states=True)), tokenizer):
    part.save_pretrained(folder / "backbone")
for part in (hf.BertForSequenceClassification(hf.BertConfig(**sizes, num_labels=1)), tokenizer):
    part.save_pretrained(folder / "scorer")

chain = [
    modules.Transformer(str(folder / "backbone")),
    modules.WeightedLayerPooling(32, 2, 1, torch.nn.Parameter(torch.tensor([1.0, 2.0]))),
    modules.Pooling(32, ("cls", "weightedmean", "max"), include_prompt=False),
    modules.Dense(96, 24),
    modules.LayerNorm(24),
    modules.Normalize(),
]
prompts = {"query": "a question: ", "document": "a review: "}
embedder = SentenceTransformer(modules=chain, prompts=prompts, truncate_dim=16)
embedder.save(str(folder / "embedder"), create_model_card=False)
embedder = SentenceTransformer(str(folder / "embedder"))
reranker = CrossEncoder(str(folder / "scorer"), activation_fn=torch.nn.Sigmoid())
reranker.save(str(folder / "reranker"), create_model_card=False)

judged = {f"q{at}": {f"d{at}": 2, f"d{at + 9}": 1, f"d{at + 20}": 0} for at in range(len(QUERIES))}
(folder / "beir/qrels").mkdir(parents=True)
for name, mark, texts in (("corpus", "d", TEXTS), ("queries", "q", QUERIES)):
    rows = ({"_id": f"{mark}{at}", "title": "", "text": text} for at, text in enumerate(texts))
    (folder / f"beir/{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
lines = (f"{query}\t{name}\t{grade}\n" for query in judged for name, grade in judged[query].items())
(folder / "beir/qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\n" + "".join(lines))

answers = {
    "texts": TEXTS,
    "queries": QUERIES,
    "later": LATER,
    "judged": judged,
    "similarities": embedder.similarity(
        embedder.encode_query(QUERIES), embedder.encode_document(TEXTS)
    ),
    "embeddings": embedder.encode(LATER),
    "prompted": embedder.encode(LATER[0], prompt="any other: ", normalize_embeddings=True),
    "scores": [reranker.predict([(query, text) for text in TEXTS[:12]]) for query in QUERIES],
    "ranking": reranker.rank(QUERIES[0], TEXTS, top_k=3, return_documents=True),
}
(folder / "answers.json").write_text(json.dumps(answers, default=lambda array: array.tolist()))
