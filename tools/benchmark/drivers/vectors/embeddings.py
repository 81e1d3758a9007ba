"""Real embeddings: entries of the dictionary through a small sentence model."""

# Its packages are installed for the benchmark, and not for the linters.
# mypy: disable-error-code=import-not-found

import random
import re

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from harness.corpus import SEED, read_entries

MODEL = "Xenova/all-MiniLM-L6-v2"
# Weights of 8 bits run several times faster, and give nearly the same vectors.
WEIGHTS = "onnx/model_quantized.onnx"
MOST_TOKENS = 48
BATCH = 16
PRONUNCIATION_OR_NOTE = re.compile(r"\\[^\\]*\\|\[[^\]]*\]")


def prose_of(entry: bytes) -> str:
    text = PRONUNCIATION_OR_NOTE.sub("", entry.decode(errors="ignore"))
    return " ".join(text.split())


def sampled_prose(count: int) -> list[str]:
    return random.Random(SEED).sample(sorted(set(map(prose_of, read_entries()))), count)


def tokenized(texts: list[str], most_tokens: int) -> list[list[int]]:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=most_tokens)
    compiled = tokenizer.compile()
    return [compiled.encode(text).ids for text in texts]


def embed(model: onnxruntime.InferenceSession, batch: list[list[int]]) -> NDArray[np.float32]:
    """The mean over each text's tokens, scaled to length 1."""
    tokens = np.zeros((len(batch), max(map(len, batch))), np.int64)
    mask = np.zeros_like(tokens)
    for row, ids in enumerate(batch):
        tokens[row, : len(ids)] = ids
        mask[row, : len(ids)] = 1
    inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(tokens)}
    sums = (model.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)


def embedded(prose: list[str], weights: str, most_tokens: int) -> NDArray[np.float32]:
    texts = tokenized(prose, most_tokens)
    count = len(texts)
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, weights))
    # A batch of like lengths wastes no time on padding.
    order = np.argsort([len(ids) for ids in texts], kind="stable")
    batches = ([texts[row] for row in order[at : at + BATCH]] for at in range(0, count, BATCH))
    vectors = np.concatenate([embed(model, batch) for batch in batches])
    return vectors[np.argsort(order)]


def embedded_entries(count: int) -> NDArray[np.float32]:
    return embedded(sampled_prose(count), WEIGHTS, MOST_TOKENS)
