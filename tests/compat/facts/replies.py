"""The members and types of the JSON that the product prints, and its Prometheus metrics.

They are read from real answers, so a member is covered only if something here brings it out."""

import re

import every_field
import harms
from gates import GATED_FLAGS, Gates
from support import VARVE, from_lines, to_lines, upserts

# Objects whose members users name.
NAMED_BY_USERS = {"checkpoints", "facets", "fields", "labels", "order", "overlays", "stats"}
# Users fill the first. What the others hold depends on the instant of the look.
UNOPENED = {"reply.hits[].doc", "top.indexes[].events", "top.indexes[].maintenance"}
# Members whose values are words that programs compare.
WORDS = {"failure.code", "reply.code", "reply.hits[].branches[].kind"}
TYPES = {bool: "boolean", int: "number", float: "number", str: "string", type(None): "null"}
DOCUMENTS = 300
SPARSE = {"field": "impacts", "vector": every_field.SOUGHT["impacts"]}
REQUESTS = [
    {"text": "w1", "highlight": True, "count": True, "facets": ["tags"], "stats": ["price"]},
    {"text": "w1", "near": [SPARSE]},
    {"query": "body:absent", "filter": "note:*", "stats": ["price"]},
    {"text": "unindexed"},
    {"query": "("},
]


def describe(path, value):
    name = path.rpartition(".")[2]
    if isinstance(value, list):
        yield f"{path}: array"
        for item in value:
            yield from describe(f"{path}[]", item)
    elif isinstance(value, dict):
        yield f"{path}: object"
        for member, item in value.items() if path not in UNOPENED else []:
            yield from describe(f"{path}.{'*' if name in NAMED_BY_USERS else member}", item)
    else:
        yield f"{path}: {value!r}" if path in WORDS else f"{path}: {TYPES[type(value)]}"


def describe_metrics(text):
    for name, kind in re.findall(r"^# TYPE (\w+) (\w+)", text, re.MULTILINE):
        yield f"metric {name}: {kind}"
    for name, labels in re.findall(r"^(\w+)\{(.*)\}", text, re.MULTILINE):
        for label, value in re.findall(r'(\w+)="([^"]*)"', labels):
            is_open = label in ["index", "le"]
            yield f"metric {name} has the label {label}" + ("" if is_open else f"={value}")


def first_line(case, *words):
    return from_lines(case.run_program([VARVE, *words, "--json"]).stdout)[0]


def fill(case):
    """Paused, so that only what is asked for happens."""
    schema = every_field.SCHEMA | {"content_hash": "rev"}
    schema["fields"] = schema["fields"] | {"rev": {"type": "keyword"}}
    yield "create", case.json("create", "--schema", "-", stdin=to_lines([schema]))
    case.varve("pause")
    documents = [each | {"other": "unindexed"} for each in every_field.documents(range(DOCUMENTS))]
    case.connect().apply(upserts(documents))
    case.varve("train", "scann")
    change = to_lines([{"id": "k1", "price": 0}])
    yield "result", case.json("update", "--checkpoint", "feed=1", stdin=change)
    yield "result", case.json("add", stdin=to_lines([{"id": "k1"}]), status=1)
    yield "result", case.delete(f"k{number}" for number in range(DOCUMENTS // 2, DOCUMENTS))


def read(case):
    yield from (("reply", reply) for reply in case.answers(REQUESTS))
    yield "schema", case.json("schema")
    yield "list", first_line(case, "list", case.root)
    yield "metrics", from_lines(case.varve("metrics", "--json").stdout)[-1]
    yield "backup", case.json("backup", case.scratch / "copy")
    yield "status", first_line(case, "status", case.scratch / "copy")
    yield "drop", first_line(case, "drop", case.scratch / "copy")
    yield "failure", case.json("cancel", "999", status=1)
    # It stays, so that the status has a pin.
    searcher = case.start_searcher("--same-snapshot")
    yield "reply", searcher.ask()
    yield "status", case.status()
    yield "top", case.json("top", "--frames", "1", "--interval", "0.01")
    yield "watch", case.start_verb("watch").receive()


def look_at_a_job(case, gates):
    with gates.closed("sync") as arrival:
        job = case.start_verb("reorder")
        arrival()
        yield "status", case.status()
    yield "status", job.receive()
    yield "cancel", case.json("cancel")


def damage(case):
    segment = case.index / max(case.artifacts())
    harms.write_at(segment, segment.stat().st_size // 2, b"damage")
    case.varve("compact", status=1)
    yield "status", case.status()
    yield "verify", case.json("verify", status=1)
    yield "verify", case.json("verify", "--repair")


def gather(case):
    gates = Gates(case.scratch)
    case.start_daemon(*GATED_FLAGS, under=gates.prefix)
    for name, value in [*fill(case), *read(case), *look_at_a_job(case, gates), *damage(case)]:
        yield from describe(name, value)
    yield from describe_metrics(case.connect().call("Metrics")["text"])
