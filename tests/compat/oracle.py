"""Works out the answers to searches from a model's documents."""

import base64
import collections
import math

# How far a weight of 1 to 16 may be from its nearest level.
ROUNDING = {"u8": 16 / 255 / 2, "u4": 15 / 15 / 2}
SCORE_TOLERANCE = 1e-4


def values(document, name):
    value = document.get(name, [])
    return value if isinstance(value, list) else [value]


def has_words(document, name, phrase):
    """The samples' words are plain, so analysis leaves them as they are."""
    return any(f" {phrase} " in f" {text} " for text in values(document, name))


def order_of(options, value):
    return base64.b64decode(value) if options["type"] == "bytes" else value


def facet(documents, name):
    return collections.Counter(value for each in documents for value in set(values(each, name)))


def vectors(document, name, options):
    return document[name] if "chunks_of" in options else [document[name]]


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


def bits(text):
    return int.from_bytes(base64.b64decode(text))


def closeness(options, query, vector):
    if options["type"] == "sparse":
        return sum(weight * vector.get(dimension, 0) for dimension, weight in query.items())
    if options["type"] == "binary":
        return -(bits(query) ^ bits(vector)).bit_count()
    if options["metric"] == "l2":
        return -math.dist(query, vector)
    if options["metric"] == "dot":
        return dot(query, vector)
    return dot(query, vector) / math.hypot(*query) / math.hypot(*vector)


def scores(documents, name, options, query):
    return {
        each["id"]: max(closeness(options, query, one) for one in vectors(each, name, options))
        for each in documents
    }


def tolerance(options, query):
    weights = "u8" if options.get("method") == "bmp" else options.get("weights")
    rounding = ROUNDING[weights] * sum(query.values()) if weights in ROUNDING else 0
    return rounding + SCORE_TOLERANCE
