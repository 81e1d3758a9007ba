"""The schema and the documents that a new fixture is made from. Values are in canonical form."""

import base64
import random

DIM = 8
BITS = 64
# So that the first segment gets a file of its own, which still compresses well.
BLOB_BYTES = 1000
# A field's lengths take one, two or four bytes, as its longest value needs.
LONG_WORDS = {"body": 300, "epic": 70_000}
# The longest that a schema allows, 136 years, so that the soft deletes never expire.
RETENTION_SECONDS = 2**32 - 1
# Each has a word that only its analysis finds. The tests name them.
PROSE = ["Running foxes", "Straße Café Łódź", "don’t E-mail C++", "東京", "ｆｕｌｌ 1,000"]


def dense_field(method, metric, encoding, **options):
    chosen = {"method": method, "metric": metric, "encoding": encoding}
    return {"type": "dense", "dim": DIM, **chosen, **options}


FIELDS = {
    "id": {"type": "keyword"},
    "rev": {"type": "keyword"},
    "tags": {"type": "keyword", "multi": True},
    "shelf": {"type": "keyword", "max_overlays": 0},
    "price": {"type": "i64"},
    "serial": {"type": "u64"},
    "share": {"type": "f64", "max_overlays": 0},
    "flag": {"type": "bool"},
    "day": {"type": "date"},
    "blob": {"type": "bytes"},
    "cost": {"type": "i64", "stored": False},
    "extra": {"type": "json"},
    "title": {"type": "text", "column": True, "boost": 2},
    "body": {"type": "text"},
    "topics": {"type": "text", "reorder": True},
    "parts": {"type": "text", "chunked": True},
    "labels": {"type": "text", "multi": True, "positions": False},
    "epic": {"type": "text", "stored": False},
    "prose": {"type": "text", "stemmer": "english"},
    "flat": dense_field("flat", "l2", "u8"),
    "tq": dense_field("tq", "cosine", "f16"),
    "ivf_tq": dense_field("ivf_tq", "dot", "f32"),
    "scann": dense_field("scann", "l2", "f32"),
    "passages": dense_field("scann", "cosine", "f16", chunks_of="parts"),
    **{
        f"bits_{method}": {"type": "binary", "dim": BITS, "method": method}
        for method in ["flat", "ivf", "scann"]
    },
    **{f"terms_{kind}": {"type": "sparse", "weights": kind} for kind in ["f32", "f16", "u8"]},
    "terms_u4": {"type": "sparse", "weights": "u4", "stored": False},
    "impacts": {"type": "sparse", "method": "bmp", "chunks_of": "parts", "reorder": True},
}
SCHEMA = {
    "key": "id",
    "content_hash": "rev",
    "soft_delete_retention_seconds": RETENTION_SECONDS,
    "fields": FIELDS,
}
ADDED_FIELDS = {"rating": {"type": "f64"}}


def words(generator, count):
    return " ".join(["every", *(f"w{n}" for n in generator.choices(range(20), k=count))])


def dense(generator, options):
    least = 0 if options["encoding"] == "u8" else -50
    return generator.choices(range(least, 50), k=DIM)


def binary(generator, _):
    return base64.b64encode(generator.randbytes(BITS // 8)).decode()


def sparse(generator, _):
    """A rare far dimension gives some blocks wide keys."""
    dimensions = generator.sample(range(30), 4) + [4_000_000_000] * (generator.random() < 0.01)
    return {str(dimension): generator.randint(1, 16) for dimension in sorted(dimensions)}


def vectors(generator, chunks):
    makers = {"dense": dense, "binary": binary, "sparse": sparse}
    for name, options in FIELDS.items():
        if make := makers.get(options["type"]):
            made = [make(generator, options) for _ in range(chunks)]
            yield name, made if "chunks_of" in options else made[0]


def columns(generator, number):
    return {
        "tags": [f"a{number % 5}", f"b{number % 3}"][: 1 + number % 2],
        "shelf": f"s{number % 4}",
        "price": 10 * number - 2000,
        "serial": 2**64 - 1 - generator.getrandbits(63),
        "share": number / 4 - 20.125,
        "day": f"{1960 + number % 80}-01-{1 + number % 28:02}T10:00:00Z",
        "blob": base64.b64encode(f"{number:04}".encode().ljust(BLOB_BYTES, b"\xff")).decode(),
        "cost": number % 9,
    } | ({"flag": number % 2 == 0} if number % 3 else {})


def texts(generator, number):
    """Documents of one topic lie scattered, which gives a reordering something to gain."""
    topic = generator.randrange(6)
    lengths = LONG_WORDS if number == 1 else {"body": 8, "epic": 1}
    return {
        "title": f"t{number % 10} u{number % 7}",
        "body": words(generator, lengths["body"]),
        "topics": " ".join(["every", *(f"x{topic}y{n}" for n in generator.sample(range(9), 6))]),
        "parts": [words(generator, 4) for _ in range(1 + number % 2)],
        "labels": [f"l{number % 3}", f"m{number % 4}"],
        "epic": " ".join(["every", *[f"e{number % 4}"] * lengths["epic"]]),
        "prose": PROSE[number % len(PROSE)],
    }


def document(number, revision=1):
    generator = random.Random(f"{number} {revision}")
    text = texts(generator, number)
    return {
        "id": f"k{number}",
        "rev": f"{number}.{revision}",
        **columns(generator, number),
        **text,
        **dict(vectors(generator, len(text["parts"]))),
        "extra": {"list": [number, None, True, "é\n"], "empty": {}},
        "unnamed": number,
    }
