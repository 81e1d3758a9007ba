"""For each limit on a call, a call of any size that it counts."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from gauges import LIMITS

FIELDS = {
    "id": {"type": "keyword"},
    "body": {"type": "text"},
    "year": {"type": "i64"},
    "flags": {"type": "bool", "multi": True},
    "v": {"type": "dense", "dim": 2},
    "terms": {"type": "sparse"},
    **{f"c{n}": {"type": "i64"} for n in range(LIMITS["MAX_SUMMARY_FIELDS"] + 1)},
}
SCHEMA = {"key": "id", "fields": FIELDS}
DOCUMENT = {"id": "a", "body": "a fox", "year": 1, "v": [1, 0], "terms": {"0": 1}}
NEAR = {"field": "v", "vector": [1, 0]}
# Stands for text that Python could not build as a value, or not quickly.
RAW = "@raw@"

Call = tuple[str, str]


class Edge(NamedTuple):
    limit: str
    # Gives the method, and its parameters as JSON.
    call: Callable[[int], Call]
    # An error of the socket, or the code of a rejection.
    refusal: str = "io.varve.Limit"
    # At the limit it takes seconds, or much memory.
    is_heavy: bool = False


def call(method: str, raw: str = "", **parameters: Any) -> Call:
    return method, json.dumps({"index": "books", **parameters}).replace(f'"{RAW}"', raw)


def upsert(raw: str = "", **members: Any) -> Call:
    return call("Apply", raw, operations=[{"upsert": {"id": "b", **members}}])


def update(count: int) -> Call:
    members = dict.fromkeys((f"m{n}" for n in range(count)), 1)
    return call("Apply", operations=[{"update": {"id": "a", **members}}])


def search(raw: str = "", **request: Any) -> Call:
    return call("Search", raw, request=request)


def create(fields: dict[str, Any], index: str = "new") -> Call:
    schema = {"key": "id", "fields": {"id": {"type": "keyword"}, **fields}}
    return call("Create", index=index, schema=schema)


def array(item: str, count: int) -> str:
    return "[" + f"{item}," * (count - 1) + item + "]"


def columns(count: int) -> list[str]:
    return [f"c{n}" for n in range(count)]


def sparse(dimensions: int) -> dict[int, int]:
    return dict.fromkeys(range(dimensions), 1)


def tree(depth: int) -> str:
    return '{"not":' * depth + '{"field":"year","eq":1}' + "}" * depth


def checkpoint(name: str) -> Call:
    return call("Apply", operations=[], checkpoint={"name": name, "value": 1})


def dense(**options: int) -> Call:
    return create({"v": {"type": "dense", "dim": 2, "method": "ivf_tq", **options}})


INVALID = "io.varve.Invalid"
BAD_QUERY = "io.varve.BadQuery"

EDGES = [
    Edge("MAX_KEY_BYTES", lambda n: upsert(id="k" * n), "too_large"),
    Edge("MAX_DOCUMENT_DEPTH", lambda n: upsert("[" * (n - 1) + "]" * (n - 1), nest=RAW)),
    Edge("MAX_FIELD_VALUES", lambda n: upsert(array("true", n), flags=RAW), "too_large", True),
    Edge("MAX_UPDATE_MEMBERS", update, "too_large"),
    Edge("MAX_SPARSE_DIMENSIONS", lambda n: upsert(terms=sparse(n)), "too_large"),
    Edge("MAX_FIELDS", lambda n: create(dict.fromkeys(columns(n - 1), {"type": "i64"}))),
    Edge("MAX_FIELD_NAME_BYTES", lambda n: create({"f" * n: {"type": "i64"}}), INVALID),
    Edge("MAX_INDEX_NAME_BYTES", lambda n: create({}, "i" * n), INVALID),
    Edge("MOST_MAX_OVERLAYS", lambda n: create({"f": {"type": "i64", "max_overlays": n}}), INVALID),
    Edge("MAX_CHECKPOINT_NAME_BYTES", lambda n: checkpoint("c" * n), INVALID),
    Edge("MAX_VECTOR_DIM", lambda n: dense(dim=n), INVALID),
    Edge("MAX_MODEL_LEAVES", lambda n: dense(leaves=n), INVALID),
    Edge("MAX_QUERY_BYTES", lambda n: search(text="fox".ljust(n))),
    Edge("MAX_QUERY_BYTES", lambda n: search(query="fox".ljust(n))),
    Edge("MAX_QUERY_BYTES", lambda n: search(filter="year:1".ljust(n))),
    Edge("MAX_QUERY_TERMS", lambda n: search(query="a " * n)),
    Edge("MAX_QUERY_TERMS", lambda n: search(text="a " * n)),
    Edge("MAX_QUERY_PREFIXES", lambda n: search(query="fo* " * n)),
    Edge("MAX_QUERY_PREFIXES", lambda n: search(query="fix~1 " * n)),
    Edge("MAX_QUERY_PREFIXES", lambda n: search(filter={"or": [{"field": "year", "gt": 0}] * n})),
    Edge("MAX_QUERY_DEPTH", lambda n: search(query="(" * n + "fox" + ")" * n), BAD_QUERY),
    Edge("MAX_QUERY_DEPTH", lambda n: search(query="NOT " * n + "fox"), BAD_QUERY),
    Edge("MAX_QUERY_DEPTH", lambda n: search(tree(n), filter=RAW)),
    Edge(
        "MAX_FILTER_VALUES",
        lambda n: search(array("1", n), filter={"field": "year", "in": RAW}),
        is_heavy=True,
    ),
    Edge("MAX_SORT_FIELDS", lambda n: search(sort=columns(n))),
    Edge("MAX_SUMMARY_FIELDS", lambda n: search(facets=columns(n))),
    Edge("MAX_SUMMARY_FIELDS", lambda n: search(stats=columns(n))),
    Edge("MAX_TYPOS", lambda n: search(query=f"fox~{n}"), BAD_QUERY),
    Edge("MAX_PHRASE_SLOP", lambda n: search(query=f'"a fox"~{n}'), BAD_QUERY),
    Edge("MAX_BOOST", lambda n: search(query=f"fox^{n}"), BAD_QUERY),
    Edge("MAX_NEARS", lambda n: search(near=[NEAR] * n)),
    Edge("MAX_FUSION_CANDIDATES", lambda n: search(text="fox", near=[NEAR], candidates=n), INVALID),
    Edge(
        "MAX_SPARSE_QUERY_DIMENSIONS",
        lambda n: search(near=[{"field": "terms", "vector": sparse(n)}]),
    ),
    Edge("MAX_SOCKET_HITS", lambda n: search(limit=n)),
    Edge("MAX_SOCKET_HITS", lambda n: search(offset=n - 1, limit=1)),
    Edge("MAX_SOCKET_HITS", lambda n: search(facets=["year"], facet_limit=n)),
    Edge("MAX_SOCKET_HITS", lambda n: call("Get", array('"x"', n), keys=RAW)),
    Edge("MAX_CALL_OPERATIONS", lambda n: call("Apply", array('{"delete":1}', n), operations=RAW)),
]
