"""Random vectors, schemas that hold them, and their true neighbours."""

import base64
import math
import random

DIM = 32


def schema_with(**fields):
    return {"key": "id", "fields": {"id": {"type": "keyword"}, "year": {"type": "i64"}, **fields}}


def dense(dim=DIM, **options):
    return {"type": "dense", "dim": dim, **options}


def embedding(seed, dim=DIM):
    """Its values are sixteenths, so they come back as they were given in f32 and f16 alike."""
    generator = random.Random(seed)
    return [generator.randrange(-63, 64, 2) / 16 for _ in range(dim)]


def embedded(numbers):
    return [{"id": f"k{n}", "year": n, "v": embedding(n)} for n in numbers]


def bits(*values):
    return base64.b64encode(bytes(values)).decode()


def nearest(documents, vector, count=10):
    def cosine(document):
        product = sum(a * b for a, b in zip(document["v"], vector, strict=True))
        return product / math.hypot(*document["v"])

    return [document["id"] for document in sorted(documents, key=cosine, reverse=True)[:count]]
