"""The jobs whose growth is measured. Each makes its calls for any size."""

import random
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

DIM = 32
BATCH = 10_000
SCHEMA = {
    "key": "id",
    "fields": {
        "id": {"type": "keyword"},
        "body": {"type": "text"},
        "year": {"type": "i64"},
        "tag": {"type": "keyword"},
        "tags": {"type": "keyword", "multi": True},
        "numbers": {"type": "i64", "multi": True},
        "parts": {"type": "text", "chunked": True},
        "each": {"type": "dense", "dim": DIM, "chunks_of": "parts"},
        "v": {"type": "dense", "dim": DIM, "method": "ivf_tq", "leaves": 64},
        "terms": {"type": "sparse"},
        "blocks": {"type": "sparse", "method": "bmp"},
    },
}

Document = dict[str, Any]
Call = tuple[str, dict[str, Any]]
Calls = Callable[[int], list[Call]]


class Job(NamedTuple):
    name: str
    size: int
    work: Calls
    prepare: Calls = lambda _: []
    # How many times longer it must take at ten times the size.
    time_needed: int = 10


def call(method: str, **parameters: Any) -> list[Call]:
    return [(method, {"index": "books", **parameters})]


def commit(verb: str, operands: Iterable[Any]) -> list[Call]:
    operations = [{verb: operand} for operand in operands]
    starts = range(0, len(operations), BATCH)
    stages = [("Stage", {"operations": operations[start : start + BATCH]}) for start in starts]
    return [*call("Begin"), *stages, ("Commit", {})]


def search(**request: Any) -> list[Call]:
    return call("Search", request={"fields": [], **request})


def words(count: int, pattern: str = "w{}") -> list[str]:
    return [pattern.format(n) for n in range(count)]


def text(count: int, pattern: str = "w{}") -> str:
    return " ".join(words(count, pattern))


def vector(seed: int) -> list[int]:
    return [byte + 1 for byte in random.Random(seed).randbytes(DIM)]


def weights(dimensions: Iterable[int]) -> dict[int, int]:
    return {dimension: 1 + dimension % 7 for dimension in dimensions}


def row(n: int) -> Document:
    return {"body": f"all w{n % 20_000} x{n}", "year": n * 7919 % 1_000_003, "tag": f"t{n}"}


def load(count: int, members: Callable[[int], Document] = row) -> list[Call]:
    return commit("upsert", ({"id": f"k{n}", **members(n)} for n in range(count)))


def one(**members: Any) -> list[Call]:
    return load(1, lambda _: members)


def usual_rows(_: int) -> list[Call]:
    return load(50_000)


def half_deleted(count: int) -> list[Call]:
    return load(count) + commit("delete", words(count, "k{}")[::2])


def one_by_one(count: int) -> list[Call]:
    return [each for n in range(count) for each in commit("upsert", [{"id": f"new{n}", **row(n)}])]


def with_fields(count: int, kind: str) -> list[Call]:
    fields = dict.fromkeys(words(count, "f{}"), {"type": kind})
    return call("AddFields", schema={"fields": fields})


def wide_rows(count: int) -> list[Call]:
    return load(200, lambda n: dict.fromkeys(words(count, "f{}"), f"all w{n}"))


def chunks(count: int) -> list[Call]:
    return one(parts=words(count, "all w{}"), each=[vector(n) for n in range(count)])


def vectors(count: int) -> list[Call]:
    return load(count, lambda n: {"v": vector(n), "year": n})


def sparse_rows(count: int) -> list[Call]:
    def members(n: int) -> Document:
        dimensions = weights(random.Random(n).sample(range(4000), 20))
        return {"terms": dimensions, "blocks": dimensions}

    return load(count, members)


def near(field: str, query: Any, **request: Any) -> list[Call]:
    return search(near=[{"field": field, "vector": query}], **request)


def long_text(count: int) -> list[Call]:
    return one(body=text(count, "all w{}"))


def updates(count: int) -> list[Call]:
    return commit("update", ({"id": f"k{n}", "year": -n, "tag": f"u{n}"} for n in range(count)))


WRITES = [
    Job("keys", 50_000, load),
    Job("keys-replaced", 50_000, load, load),
    Job("keys-updated", 50_000, updates, load),
    Job("keys-deleted", 50_000, lambda n: commit("delete", words(n, "k{}")), load),
    Job("keys-filtered-out", 50_000, lambda _: commit("delete_where", ["year:>9"]), load),
    Job("keys-compacted", 50_000, lambda _: call("Merge", compact=True), half_deleted),
    Job("keys-under-a-commit", 50_000, lambda _: one_by_one(50), load, time_needed=1),
    Job("key-bytes", 6_000, lambda n: load(200, lambda k: {"id": str(k).rjust(n, "k")})),
    Job("one-key-upserted", 10_000, lambda n: load(n, lambda k: {"id": "a", "year": k})),
    Job(
        "one-key-updated",
        10_000,
        lambda n: commit("update", [{"id": "k0", "year": {"$inc": 1}}] * n),
        lambda _: load(1),
    ),
    Job(
        "one-key-rebuilt",
        2_000,
        lambda n: commit("update", ({"id": "k0", "body": word} for word in words(n))),
        lambda _: load(1),
    ),
    Job("filtered-deletes", 200, lambda n: commit("delete_where", words(n, "tag:t{}")), usual_rows),
    Job("commits", 500, one_by_one),
    Job("document-words", 200_000, lambda n: one(body=text(n))),
    Job("document-one-word", 200_000, lambda n: one(body="fox " * n)),
    Job("document-long-word", 1_000_000, lambda n: one(body="x" * n)),
    Job("document-joined-words", 100_000, lambda n: one(body="-".join(words(n)))),
    Job("document-han", 200_000, lambda n: one(body="用户身份" * (n // 4))),
    Job("document-accents", 20_000, lambda n: one(body="a" + "\u0307\u0323" * n)),
    Job("document-members", 50_000, lambda n: one(**dict.fromkeys(words(n), 1))),
    Job("keyword-values", 100_000, lambda n: one(tags=words(n))),
    Job("number-values", 100_000, lambda n: one(numbers=[k * 7919 % n for k in range(n)])),
    Job(
        "members-updated",
        100,
        lambda n: commit("update", [{"id": "k0", **dict.fromkeys(words(n), k)} for k in range(50)]),
        lambda n: one(**dict.fromkeys(words(n), -1)),
    ),
    Job("text-fields", 100, wide_rows, lambda n: with_fields(n, "text")),
    Job("column-fields", 100, wide_rows, lambda n: with_fields(n, "keyword")),
    Job(
        "column-fields-updated",
        100,
        lambda n: commit(
            "update",
            ({"id": key, **dict.fromkeys(words(n, "f{}"), key)} for key in words(200, "k{}")),
        ),
        lambda n: with_fields(n, "keyword") + wide_rows(n),
    ),
    Job("chunks", 10_000, chunks),
    Job("vectors", 20_000, vectors),
    Job("vectors-trained", 20_000, lambda _: call("Train", field="v"), vectors),
    Job("sparse-vectors", 10_000, sparse_rows),
    Job(
        "sparse-dimensions", 6_000, lambda n: one(terms=weights(range(n)), blocks=weights(range(n)))
    ),
]

SEARCHES = [
    Job("rows-counted", 50_000, lambda _: search(text="all", filter="year:>9", count=True), load),
    Job("rows-sorted", 50_000, lambda _: search(sort=["tag:desc", "year"]), load),
    Job("rows-under-a-get", 50_000, lambda _: call("Get", keys=words(100, "k{}")), load, 1),
    Job("keys-fetched", 1_000, lambda n: call("Get", keys=words(n, "k{}")), usual_rows),
    Job("clauses-or", 800, lambda n: search(query=text(n)), usual_rows),
    Job("clauses-counted", 800, lambda n: search(query=text(n), count=True), usual_rows),
    Job("clauses-and", 800, lambda n: search(query=text(n, "+w{}")), long_text),
    Job("clauses-not", 800, lambda n: search(query="all " + text(n, "-w{}")), usual_rows),
    Job("clauses-repeated", 800, lambda n: search(text="all " * n), usual_rows),
    Job(
        "clauses-on-columns",
        100,
        lambda n: search(filter=text(n, "tag:t{}"), count=True),
        usual_rows,
    ),
    Job("clauses-in-chunks", 500, lambda n: search(query=text(n)), lambda _: chunks(10_000)),
    Job("clauses-highlighted", 800, lambda n: search(text=text(n), highlight=True), long_text),
    Job(
        "filter-values",
        50_000,
        lambda n: search(filter={"field": "tag", "in": words(n, "t{}")}),
        usual_rows,
    ),
    Job(
        "filter-keys",
        50_000,
        lambda n: search(filter={"field": "id", "in": words(n, "k{}")}),
        usual_rows,
    ),
    Job("prefix-expansions", 50_000, lambda _: search(query="x*", count=True), load),
    Job("typo-dictionary", 50_000, lambda _: search(query="x1234~2", count=True), load),
    Job(
        "fields-searched",
        100,
        lambda _: search(text="all w7"),
        lambda n: with_fields(n, "text") + wide_rows(n),
    ),
    Job("phrase-words", 500, lambda n: search(query=f'"{text(n)}"'), lambda n: one(body=text(n))),
    Job(
        "phrase-words-sloppy",
        500,
        lambda n: search(query=f'"{text(n)}"~5'),
        lambda n: one(body=text(n)),
    ),
    Job(
        "phrase-one-word",
        100,
        lambda n: search(query=f'"{"a " * n}"'),
        lambda _: one(body="a " * 5000),
    ),
    Job(
        "phrase-one-word-sloppy",
        100,
        lambda n: search(query=f'"{"a " * n}"~5'),
        lambda _: one(body="a " * 5000),
    ),
    Job(
        "phrase-positions",
        50_000,
        lambda _: search(query='"a b"~3'),
        lambda n: one(body="a b " * n),
    ),
    Job("highlighted-text", 8_000, lambda _: search(text="all", highlight=True), long_text),
    Job("page-by-score", 999, lambda n: search(text="all w1", offset=n), usual_rows),
    Job("page-by-sort", 999, lambda n: search(sort=["tag"], offset=n), usual_rows),
    Job(
        "page-of-documents",
        1_000,
        lambda n: search(sort=["year"], limit=n, fields=["body"]),
        usual_rows,
    ),
    Job(
        "page-by-vector",
        999,
        lambda n: near("v", vector(0), offset=n),
        lambda _: vectors(20_000) + call("Train", field="v"),
    ),
    Job(
        "page-by-sparse",
        999,
        lambda n: near("blocks", weights(range(400)), offset=n),
        lambda _: sparse_rows(20_000),
    ),
    Job(
        "fusion-candidates",
        1_000,
        lambda n: near("v", vector(0), text="all", candidates=n),
        lambda _: load(20_000, lambda k: row(k) | {"v": vector(k)}),
    ),
    Job("facet-values", 50_000, lambda _: search(facets=["tag", "year"]), load),
    Job(
        "facet-values-updated",
        50_000,
        lambda _: search(facets=["tag"]),
        lambda n: load(n) + updates(n // 10),
    ),
    Job("facet-limit", 1_000, lambda n: search(facets=["tag"], facet_limit=n), usual_rows),
    Job(
        "facet-of-one-document",
        50_000,
        lambda _: search(facets=["tags"]),
        lambda n: one(tags=words(n)),
    ),
    Job("chunks-searched", 10_000, lambda _: search(text="all"), chunks),
    Job("chunks-by-vector", 10_000, lambda _: near("each", vector(0)), chunks),
    Job("vectors-searched", 20_000, lambda _: near("v", vector(0), filter="year:>9"), vectors),
    Job(
        "sparse-query",
        400,
        lambda n: near("terms", weights(range(n))),
        lambda _: sparse_rows(20_000),
    ),
    Job(
        "sparse-query-in-blocks",
        400,
        lambda n: near("blocks", weights(range(n))),
        lambda _: sparse_rows(20_000),
    ),
]

JOBS = WRITES + SEARCHES

# Their time is known to grow faster than the job needs. Each may be quadratic, and no worse.
STEEP = {
    "members-updated": "the document is rewritten once for each member",
    "sparse-query": "each lesser dimension is asked about each candidate row",
    **dict.fromkeys(
        ["facet-values", "facet-values-updated", "facet-of-one-document"],
        "the table of values outgrows the processor's caches",
    ),
}
