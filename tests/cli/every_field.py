"""A schema with every type and method of field, its documents, and searches of all of them."""

import base64
import random
from typing import Any

Json = dict[str, Any]

DENSE = {"flat": "flat", "tq": "tq", "ivf": "ivf_tq", "scann": "scann"}
BINARY = {"signs": "flat", "tree": "scann"}
TRAINED = ["ivf", "scann", "bits", "tree"]
DIM = 8
# With these two, a few hundred documents give a column and codes files of their own.
BITS = 8192
BLOB_BYTES = 1024

SCHEMA: Json = {
    "key": "id",
    "fields": {
        "id": {"type": "keyword"},
        "price": {"type": "i64"},
        "count": {"type": "u64"},
        "share": {"type": "f64", "max_overlays": 0},
        "flag": {"type": "bool"},
        "day": {"type": "date"},
        "blob": {"type": "bytes", "max_overlays": 0},
        "note": {"type": "bytes"},
        "tags": {"type": "keyword", "multi": True},
        "extra": {"type": "json"},
        "title": {"type": "text", "column": True},
        "body": {"type": "text", "reorder": True},
        "parts": {"type": "text", "chunked": True},
        **{name: {"type": "dense", "dim": DIM, "method": how} for name, how in DENSE.items()},
        "bits": {"type": "binary", "dim": BITS, "method": "ivf"},
        **{name: {"type": "binary", "dim": 8 * DIM, "method": how} for name, how in BINARY.items()},
        "terms": {"type": "sparse", "weights": "f32"},
        "impacts": {"type": "sparse", "method": "bmp", "chunks_of": "parts", "reorder": True},
    },
}


def noise(generator: random.Random, size: int) -> str:
    return base64.b64encode(generator.randbytes(size)).decode()


def words(generator: random.Random) -> str:
    return " ".join(["every", *(f"w{n}" for n in generator.choices(range(20), k=8))])


def dense(generator: random.Random) -> list[int]:
    return generator.choices(range(1, 100), k=DIM)


def sparse(generator: random.Random) -> dict[str, int]:
    """The first weight is always the heaviest, so that every segment has the same scale."""
    dimensions = sorted(generator.sample(range(1, 12), 4))
    return {"0": 255} | {str(dimension): generator.randint(1, 99) for dimension in dimensions}


def document(number: int) -> Json:
    generator = random.Random(number)
    return {
        "id": f"k{number}",
        "price": number,
        "count": number % 7,
        "share": number + 0.5,
        "flag": number % 2 == 0,
        "day": f"2020-01-{1 + number % 28:02}T10:00:00Z",
        "blob": noise(generator, BLOB_BYTES),
        "tags": [f"a{number % 5}", f"b{number % 3}"],
        "extra": {"list": [number]},
        "title": f"t{number % 10}",
        "body": words(generator),
        "parts": [words(generator), words(generator)],
        **{name: dense(generator) for name in DENSE},
        "bits": noise(generator, BITS // 8),
        **{name: noise(generator, DIM) for name in BINARY},
        "terms": sparse(generator),
        "impacts": [sparse(generator), sparse(generator)],
    }


def documents(numbers: range) -> list[Json]:
    return [document(number) for number in numbers]


SOUGHT = {name: document(1)[name] for name in [*DENSE, *BINARY, "bits", "terms"]}
SOUGHT["impacts"] = SOUGHT["terms"]
COLUMNS = ["price", "count", "share", "flag", "day", "tags", "title"]
QUERIES = ['body:"w1 w2"', "body:w1*", "parts:w3", "tags:a1 price:>200", "blob:* -note:*"]

# Their totals, summaries and scores do not depend on how the index is laid out.
EXACT_SEARCHES: list[Json] = [
    *(
        {"query": query, "count": True, "limit": 0, "facets": COLUMNS, "stats": ["price"]}
        for query in QUERIES
    ),
    *(
        {"near": [{"field": name, "vector": vector, "exact": True}], "fields": []}
        for name, vector in SOUGHT.items()
    ),
]
# These read what the others do not: bounds, codes, models and stored documents.
RANKED_SEARCHES: list[Json] = [
    {"text": "w1 w2 evry", "typos": True, "highlight": True},
    {"sort": ["blob:desc", "note"], "soft_deleted": True},
    *({"near": [{"field": name, "vector": SOUGHT[name]}]} for name in ["terms", "impacts"]),
    *(
        {"near": [{"field": name, "vector": SOUGHT[name], "probes": 2, "rerank": 10}]}
        for name in ["tq", *TRAINED]
    ),
]


def gist(reply: Json) -> Json:
    """What must stay the same in the reply to one of the exact searches."""
    kept = {name: reply.get(name) for name in ["total", "facets", "stats", "error"]}
    return kept | {"scores": [hit["score"] for hit in reply.get("hits", [])]}
