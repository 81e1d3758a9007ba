"""Upserting a corpus whose content hashes are all unchanged, against loading it."""

import base64
import hashlib
import json
from pathlib import Path
from statistics import median

from harness.bench import Bench
from harness.corpus import key_of
from harness.engines.varve import Varve
from harness.failure import expect
from harness.files import write_lines
from harness.report import (
    NS_PER_SECOND,
    Target,
    at_least,
    figure,
    print_section,
    print_table,
    spread,
)

TITLE = "Upserting an unchanged corpus"
TARGET_TIMES = 10
HASH_BYTES = 16
# A keyword would have postings, which would slow the load and flatter the ratio.
SCHEMA = {
    "key": "id",
    "content_hash": "hash",
    "fields": {"id": {"type": "keyword"}, "hash": {"type": "bytes"}, "body": {"type": "text"}},
}


def hashed_document(row: int, body: str) -> str:
    digest = hashlib.blake2b(body.encode(), digest_size=HASH_BYTES).digest()
    document = {"id": key_of(row), "hash": base64.b64encode(digest).decode(), "body": body}
    return json.dumps(document, separators=(",", ":"))


def load_twice(bench: Bench, varve: Varve, schema: Path, documents: Path) -> tuple[int, int]:
    with bench.scratch_index() as index, varve.start() as driver:
        varve.create(index, schema)
        with driver.opened(index):
            load_ns = driver.load(documents)
            expect("Unchanged rows of a first load", driver.unchanged(), 0)
            driver.settle()
            again_ns = driver.load(documents)
            expect("Unchanged rows", driver.unchanged(), len(bench.corpus))
            expect("Dead rows after unchanged upserts", driver.shape().dead_rows, 0)
            driver.expect_live_rows(len(bench.corpus))
            driver.expect_counts(bench.counts)
    return load_ns, again_ns


def row_of(name: str, rows: int, times_ns: list[int]) -> list[str]:
    rates = [rows * NS_PER_SECOND / took_ns for took_ns in times_ns]
    return [name, figure(median(times_ns) / NS_PER_SECOND), figure(median(rates)), spread(rates)]


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    rounds = bench.rounds(full=7, quick=1)
    schema = write_lines(bench.work / "hashed-schema.json", [json.dumps(SCHEMA)])
    lines = (hashed_document(row, body) for row, body in enumerate(bench.corpus.bodies))
    documents = write_lines(bench.work / "hashed-documents.jsonl", lines)
    pairs = [load_twice(bench, bench.varve, schema, documents) for _ in range(rounds)]
    loads_ns = [load_ns for load_ns, _ in pairs]
    repeats_ns = [again_ns for _, again_ns in pairs]
    print_section(
        TITLE,
        f"A JSON Lines file with a {HASH_BYTES}-byte content hash in each row, to a commit: into an"
        f" empty index, and then again; the median of {rounds}.",
    )
    rows = [
        row_of("Load", len(bench.corpus), loads_ns),
        row_of("Again, all unchanged", len(bench.corpus), repeats_ns),
    ]
    print_table(["Work", "Seconds", "Rows/s", "Range"], rows)
    return [at_least(TITLE, median(loads_ns) / median(repeats_ns), TARGET_TIMES, "the load rate")]
