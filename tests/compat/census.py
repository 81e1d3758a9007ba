"""Finds what an index of format 1 holds, by the pages of docs/format alone."""

import struct

import layout

RECORDS = {1: "commit", 2: "seal", 3: "handover"}
TYPES = [
    *["text", "keyword", "i64", "u64", "f64", "bool", "date", "bytes"],
    *["json", "dense", "binary", "sparse"],
]
FLAGS = ["stored", "multi", "positions", "column", "added", "chunked", "reorder"]
METRICS = ["cosine", "dot", "l2", "Hamming"]
ENCODINGS = ["f32", "f16", "u8", "bits", "u4"]
METHODS = ["flat", "ivf", "scann", "tq", "maxscore", "bmp"]
SHARES_STRINGS = 4
GAPS_IN_GROUPS = 31
HIDDEN_FIELD = 1024

EVERYTHING = {
    *layout.KINDS.values(),
    *(f"a section of {name}" for name in layout.REPRESENTATIONS),
    *(f"a {name} record" for name in RECORDS.values()),
    *(f"the type {name}" for name in TYPES),
    *(f"the flag {name}" for name in FLAGS),
    *(f"dense by {name}" for name in ["flat", "ivf", "scann", "tq", "cosine", "dot", "l2"]),
    *(f"binary by {name}" for name in ["flat", "ivf", "scann", "Hamming"]),
    *(f"sparse by {name}" for name in ["maxscore", "bmp"]),
    *(f"dense in {name}" for name in ["f32", "f16", "u8"]),
    *(f"sparse in {name}" for name in ["f32", "f16", "u8", "u4"]),
    *(f"a block of shape {shape}" for shape in range(4)),
    *(f"lengths of {size} bytes" for size in [1, 2, 4]),
    *["a segment in a file", "a segment in a journal", "an unsealed tail"],
    *["shared strings", "unshared strings", "a skip table", "a term's bitmap", "gaps in groups"],
    *["a content hash", "a stemmer", "checkpoints", "soft deletes", "a filter of terms"],
}


class Cursor(layout.Payload):
    def __init__(self, data):
        self.rest = data

    def string(self):
        return self.take(self.varint())


def bytes_of(files, extent):
    return files[extent.file][extent.start : extent.end]


def version_of(files, name):
    return struct.unpack_from("<I", files[name], 8)[0]


def in_journals(files):
    for journal in layout.journals(files):
        for record in layout.records(files, journal):
            kind = RECORDS[struct.unpack_from("<I", files[journal], record.start + 12)[0]]
            yield f"a {kind} record"
    if kind == "commit" and record.start > 0:
        yield "an unsealed tail"


def in_field(schema):
    schema.string()
    kind = TYPES[schema.varint()]
    flags = schema.varint()
    schema.varint()
    yield f"the type {kind}"
    yield from (f"the flag {name}" for bit, name in enumerate(FLAGS) if flags >> bit & 1)
    if kind == "text":
        schema.varint()
        if schema.string():
            yield "a stemmer"
        schema.take(4)
    elif kind in ["dense", "binary", "sparse"]:
        _, metric, encoding, method, _, _ = (schema.varint() for _ in range(6))
        schema.string()
        yield from (f"{kind} by {name}" for name in [METRICS[metric], METHODS[method]])
        yield f"{kind} in {ENCODINGS[encoding]}"


def in_schema(payload):
    schema = Cursor(payload)
    count, _, content_hash, _ = (schema.varint() for _ in range(4))
    if content_hash:
        yield "a content hash"
    for _ in range(count):
        yield from in_field(schema)


def in_manifest(payload):
    manifest = Cursor(payload)
    manifest.reference(after_varints=3)
    for _ in range(manifest.varint()):
        manifest.reference(after_varints=3)
    if manifest.string():
        yield "checkpoints"


def in_column_overlay(payload):
    yield f"a block of shape {payload[0]}"
    if struct.unpack("<I", payload[-12:-8]) == (HIDDEN_FIELD,):
        yield "soft deletes"


def in_column(section, holds_strings):
    yield f"a block of shape {section[0] % SHARES_STRINGS}"
    if holds_strings:
        yield "shared strings" if section[0] & SHARES_STRINGS else "unshared strings"


def in_run(runs, start):
    terms = Cursor(runs[start:])
    count = terms.varint() + 1
    postings = Cursor(runs[start - terms.varint() : start])
    for _ in range(count):
        terms.varint()
        terms.string()
        has_skip_table = terms.varint() & 1
        own = postings.take(terms.varint())
        if struct.unpack_from("<H", own)[0] >> 7 & 31 == GAPS_IN_GROUPS:
            yield "gaps in groups"
        if has_skip_table:
            yield "a skip table"
        if has_skip_table and own[-4] & 1:
            yield "a term's bitmap"


def in_text(section, rows):
    count, length_width, chunks, _, filter_words = struct.unpack("<5I", section[-20:])
    if filter_words:
        yield "a filter of terms"
    offsets_end = -32 - 8 * filter_words
    yield f"lengths of {1 << length_width} bytes"
    lengths_end = 4 * rows + (chunks << length_width) if chunks else rows << length_width
    for (start,) in struct.iter_unpack("<Q", section[offsets_end - 8 * count : offsets_end]):
        yield from in_run(section[lengths_end:], start)


def in_sections(files, segment):
    (rows,) = struct.unpack("<I", layout.Payload(files, segment).rest[-16:-12])
    sections = [(name, bytes_of(files, place)) for name, place in layout.sections(files, segment)]
    following = [name for name, _ in sections[1:]] + [None]
    for (name, section), next_name in zip(sections, following, strict=True):
        yield f"a section of {name}"
        if name == "text":
            yield from in_text(section, rows)
        elif name == "column":
            # Only a keyword's column is followed by its postings.
            yield from in_column(section, holds_strings=next_name == "values")


def in_artifact(files, artifact):
    kind = layout.kind_of(files, artifact)
    yield kind
    if kind == "segment":
        yield "a segment in a journal" if artifact.start else "a segment in a file"
    if kind in ["segment", "folded column"]:
        yield from in_sections(files, artifact)
    readers = {"schema": in_schema, "manifest": in_manifest, "column overlay": in_column_overlay}
    if kind in readers:
        yield from readers[kind](layout.Payload(files, artifact).rest)


def missing(files):
    found = set(in_journals(files))
    for artifact in layout.live_artifacts(files):
        found.update(in_artifact(files, artifact))
    return EVERYTHING - found
