"""Documents with a column of every type, and what a search over them must answer."""

import collections
import operator

from support import Case, keys_of

# Each type's values in their canonical spelling, least first.
VALUES = {
    "keyword": ["", "Red", "dark red", "red", 'say "a:b" OR *', "é", "用户"],
    "i64": [-(2**63), -(2**53) - 1, -1, 0, 2**53, 2**53 + 1, 2**63 - 1],
    "u64": [0, 1, 2**53, 2**53 + 1, 2**63, 2**64 - 2, 2**64 - 1],
    "f64": [-1024.5, -0.25, 0, 0.125, 2.5, 65536.75],
    "bool": [False, True],
    "date": [
        "1901-01-01T00:00:00Z",
        "1969-12-31T23:59:59.999999Z",
        "1970-01-01T00:00:00Z",
        "2024-02-29T12:30:00Z",
        "2024-02-29T12:30:00.5Z",
        "9999-12-31T23:59:59Z",
    ],
    "bytes": ["", "AA==", "AAE=", "YWJj", "+/8=", "/w=="],
}

# "i64" has one value, and "i64s" has several.
COLUMNS = {name: {"type": name} for name in VALUES}
COLUMNS |= {name + "s": {"type": name, "multi": True} for name in VALUES}
SCHEMA = {"key": "id", "fields": {"id": {"type": "keyword"}, "body": {"type": "text"}} | COLUMNS}

COMPARISONS = {
    "eq": operator.eq,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
SIGNS = {"eq": "", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}


def type_of(field):
    return COLUMNS[field]["type"]


def rank(field, value):
    return VALUES[type_of(field)].index(value)


def values_of(document, field):
    value = document.get(field)
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def random_value(generator, field):
    values = VALUES[type_of(field)]
    if COLUMNS[field].get("multi"):
        return generator.choices(values, k=generator.randint(1, 3))
    return generator.choice(values)


def random_document(generator, key):
    present = [field for field in COLUMNS if generator.random() < 0.7]
    document = {"id": key, "body": generator.choice(["fox", "fox den", "wolf"])}
    return document | {field: random_value(generator, field) for field in present}


def random_update(generator, key):
    fields = generator.sample(list(COLUMNS), 4)
    changes = {field: random_value(generator, field) for field in fields[1:]}
    return {"id": key, fields[0]: None} | changes


def updated(document, update):
    return {name: value for name, value in (document | update).items() if value is not None}


def passes(document, tree):
    if "and" in tree:
        return all(passes(document, part) for part in tree["and"])
    if "or" in tree:
        return any(passes(document, part) for part in tree["or"])
    if "not" in tree:
        return not passes(document, tree["not"])
    field = tree["field"]
    values = values_of(document, field)
    if "exists" in tree:
        return bool(values) == tree["exists"]
    if "in" in tree:
        return any(value in tree["in"] for value in values)
    bounds = [(COMPARISONS[name], rank(field, tree[name])) for name in tree if name != "field"]
    return any(all(test(rank(field, value), end) for test, end in bounds) for value in values)


def sort_key(document, entry):
    """Of several values the first in that direction counts, and a missing one comes last."""
    field, _, direction = entry.partition(":")
    if field == "id":
        return document["id"]
    sign = -1 if direction == "desc" else 1
    ranks = (sign * rank(field, value) for value in values_of(document, field))
    return min(ranks, default=float("inf"))


def sorted_keys(documents, sort):
    ordered = sorted(documents, key=lambda document: [sort_key(document, each) for each in sort])
    return [document["id"] for document in ordered]


def facet_of(documents, field):
    counts = collections.Counter(
        value for document in documents for value in set(values_of(document, field))
    )
    ordered = sorted(counts, key=lambda value: (-counts[value], rank(field, value)))
    return [{"value": value, "count": counts[value]} for value in ordered]


def stats_of(documents, field):
    values = [value for document in documents for value in values_of(document, field)]
    ordered = sorted(values, key=lambda value: rank(field, value)) or [None]
    total = sum(values) if type_of(field) in ("i64", "u64", "f64", "bool") else None
    return {"count": len(values), "min": ordered[0], "max": ordered[-1], "sum": total}


class ColumnCase(Case):
    def fill(self, generator):
        """Two segments, one of several blocks, and some dead rows. Returns documents by key."""
        documents = {f"k{n}": random_document(generator, f"k{n}") for n in range(1300)}
        self.create(list(documents.values())[:1200], SCHEMA)
        self.upsert(list(documents.values())[1200:])
        dead = generator.sample(list(documents), 20)
        self.delete(dead)
        return {key: document for key, document in documents.items() if key not in dead}

    def change(self, generator, documents):
        """Three commits of updates, which overlap. Changes `documents` to match."""
        keys = generator.sample(list(documents), 150)
        for _ in range(3):
            updates = [random_update(generator, key) for key in generator.choices(keys, k=100)]
            self.update(updates)
            for update in updates:
                documents[update["id"]] = updated(documents[update["id"]], update)

    def assert_finds(self, cases, **common):
        """Each case is a filter, and the keys that pass it."""
        common = {"limit": 2000, "fields": [], "count": True} | common
        replies = self.answers({"filter": given} | common for given, _ in cases)
        for (given, keys), reply in zip(cases, replies, strict=True):
            with self.subTest(given):
                self.assertNotIn("error", reply)
                self.assertEqual(sorted(keys_of(reply)), sorted(keys))
                self.assertEqual(reply["total"], len(keys))
