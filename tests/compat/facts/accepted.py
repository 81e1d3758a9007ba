"""What requests, schemas and operations may hold, and the code of each kind of rejection.

The daemon answers an unknown name with all that it knows, so additions show too."""

import itertools
import re

from support import VarlinkError

UNKNOWN = "?"
KEY = {"id": {"type": "keyword"}}
SCHEMA = {
    "key": "id",
    "content_hash": "rev",
    "fields": {
        **KEY,
        "rev": {"type": "keyword"},
        "count": {"type": "u64"},
        "place": {"type": "dense", "dim": 2},
    },
}
NEAR = {"field": "place", "vector": [1, 0]}
LEAF = {"field": "count", "eq": 1}
TREES = {
    "and": {"and": [LEAF]},
    "or": {"or": [LEAF]},
    "not": {"not": LEAF},
    "in": {"field": "count", "in": [1]},
    "exists": {"field": "count", "exists": True},
    **{name: {"field": "count", name: 1} for name in ["eq", "gt", "gte", "lt", "lte"]},
}
FAULTS = {
    "an unknown operation": {UNKNOWN: 1},
    "a value of another type": {"upsert": {"id": "b", "count": "one"}},
    "a document with no key": {"upsert": {}},
    "an update of an absent key": {"update": {"id": "b", "count": 1}},
    "an empty key": {"upsert": {"id": ""}},
    "an add of a live key": {"add": {"id": "a"}},
    "a key past its limit": {"upsert": {"id": "k" * 70_000}},
    "an increment out of range": {"update": {"id": "a", "count": {"$inc": -1}}},
    "an update of the content hash": {"update": {"id": "a", "rev": "2"}},
    "a filter with a mistake": {"delete_where": "count:["},
}
# Its stemmers are those of the system's library.
FIELD_CHOICES = ["metric", "encoding", "method", "weights"]


class Prober:
    """Each method gives the message that refuses its argument, or None."""

    def __init__(self, client):
        self.client = client
        self.names = (f"index{number}" for number in itertools.count())

    def refusal(self, method, **parameters):
        try:
            self.client.call(method, **parameters)
        except VarlinkError as error:
            return error.parameters["message"]
        return None

    def request(self, request):
        return self.refusal("Search", index="books", request=request)

    def near(self, near):
        return self.request({"near": [near]})

    def schema(self, schema):
        return self.refusal("Create", index=next(self.names), schema=schema)

    def addition(self, schema):
        return self.refusal("AddFields", index="books", schema=schema)

    def field(self, field):
        return self.addition({"fields": {next(self.names): field}})


def listed(message):
    """The names that a refusal offers in place of an unknown one."""
    offer = re.search(r"\((?:known:|expected) (.*)\)|must be (.*), not", message)
    return [name.strip('"') for name in re.split(r", | or ", offer[1] or offer[2])]


def describe_object(owner, probe, least):
    """`least` has only what is required, so it is refused once anything more is."""
    if probe(least) is None:
        yield owner
    for name in listed(probe(least | {UNKNOWN: 1})):
        yield f"{owner} {'requires' if name in least else 'accepts'} {name}"


def describe_choice(owner, probe, least, name):
    for choice in listed(probe(least | {name: UNKNOWN})):
        yield f"{owner} accepts {name}: {choice}"


def describe_requests(prober):
    yield from describe_object("request", prober.request, {})
    yield from describe_choice("request", prober.request, {}, "match")
    yield from describe_choice("request", prober.request, {}, "fusion")
    yield from describe_object("near", prober.near, NEAR)
    yield from describe_choice("near", prober.near, NEAR, "combine")
    for name, tree in TREES.items():
        if prober.request({"filter": tree}) is None:
            yield f"filter accepts {name}"


def describe_field(prober, kind):
    owner = f"{kind} field"
    least = {"type": kind} | ({"dim": 8} if kind in ["dense", "binary"] else {})
    facts = list(describe_object(owner, prober.field, least))
    yield from facts
    for name in FIELD_CHOICES:
        if f"{owner} accepts {name}" in facts:
            yield from describe_choice(owner, prober.field, least, name)


def describe_schemas(prober):
    yield from describe_object("schema", prober.schema, {"key": "id", "fields": KEY})
    yield from describe_object("added schema", prober.addition, {})
    for kind in listed(prober.field({"type": UNKNOWN})):
        yield from describe_field(prober, kind)


def rejection(client, operation):
    (error,) = client.call("Apply", index="books", operations=[operation])["result"]["errors"]
    return error


def describe_operations(client):
    for name in listed(rejection(client, {UNKNOWN: 1})["error"]):
        yield f"operation accepts {name}"
    for fault, operation in FAULTS.items():
        yield f"rejection {rejection(client, operation)['code']}: {fault}"


def gather(case):
    case.start_daemon()
    client = case.connect()
    client.call("Create", index="books", schema=SCHEMA)
    client.apply([{"upsert": {"id": "a"}}])
    yield from describe_requests(Prober(client))
    yield from describe_operations(client)
    yield from describe_schemas(Prober(client))
