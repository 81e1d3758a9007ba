"""`varve upsert` of a CSV file into a missing index, against JSON Lines with a schema."""

import csv
import json
import random
import time
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from harness.bench import Bench
from harness.corpus import SEED, key_of
from harness.engines.varve import output_of
from harness.engines.varved import serving
from harness.failure import expect
from harness.files import write_lines
from harness.report import (
    BYTES_PER_MB,
    NS_PER_SECOND,
    Target,
    at_most,
    figure,
    print_section,
    print_table,
    ratio,
    spread,
)
from harness.rounds import sample_in_turns

TITLE = "Loading CSV with inference"
TARGET_TIMES = 1.5
COUNT_COLUMNS = 10
FIRST_DAY = date(1990, 1, 1)

Record = dict[str, object]


def entries(bench: Bench) -> Iterator[Record]:
    return ({"id": key_of(row), "body": body} for row, body in enumerate(bench.corpus.bodies))


def catalogue(bench: Bench) -> Iterator[Record]:
    """Many short cells, which cost the daemon least and inference most."""
    generator = random.Random(SEED)
    for row, body in enumerate(bench.corpus.bodies):
        yield {
            "id": key_of(row),
            "title": " ".join(body.split()[:4]),
            "category": f"shelf {generator.randrange(40)}",
            "price": generator.randrange(100_000) / 100,
            "added": (FIRST_DAY + timedelta(generator.randrange(10_000))).isoformat(),
            "in_stock": generator.random() < 0.5,
            **{f"count_{n}": generator.randrange(10**6) for n in range(COUNT_COLUMNS)},
        }


def write_table(path: Path, records: list[Record]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)
    return path


def load_once(bench: Bench, schema: Path, path: Path) -> float:
    """Seconds from nothing to a durable commit, under a daemon that is already running."""
    varve = bench.folders.build / "varve"
    with bench.scratch_index() as index, serving(varve.with_name("varved"), index.parent, []):
        start_ns = time.monotonic_ns()
        if path.suffix != ".csv":
            output_of(varve, "create", index, "--schema", schema)
        result = json.loads(output_of(varve, "upsert", index, path, "--json"))
        took_ns = time.monotonic_ns() - start_ns
    expect("Loaded rows", result["accepted"], len(bench.corpus))
    return took_ns / NS_PER_SECOND


def compare(
    bench: Bench, name: str, records: list[Record], rounds: int
) -> tuple[list[str], Target]:
    table = write_table(bench.work / "inferred.csv", records)
    compact = (json.dumps(record, separators=(",", ":")) for record in records)
    lines = write_lines(bench.work / "declared.jsonl", compact)
    inferred = output_of(bench.folders.build / "varve", "infer", table)
    schema = write_lines(bench.work / "inferred-schema.json", [inferred])
    seconds = sample_in_turns([table, lines], rounds, partial(load_once, bench, schema))
    with_csv, with_json = median(seconds[table]), median(seconds[lines])
    row = [
        name,
        figure(table.stat().st_size / BYTES_PER_MB),
        *(figure(with_csv), spread(seconds[table])),
        *(figure(with_json), spread(seconds[lines])),
        ratio(with_csv, with_json),
    ]
    baseline = "JSON Lines with a schema"
    return row, at_most(f"{TITLE}: {name.lower()}", with_csv / with_json, TARGET_TIMES, baseline)


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    rounds = bench.rounds(full=7, quick=1)
    outcomes = [
        compare(bench, name, list(records(bench)), rounds)
        for name, records in (("Dictionary entries", entries), ("A wide table", catalogue))
    ]
    print_section(
        TITLE,
        "`varve upsert` of a CSV file into a missing index, against `varve create` with the schema"
        f" that it infers and `varve upsert` of the same rows as JSON Lines; the median of"
        f" {rounds}.",
    )
    header = ["Rows", "MB of CSV", "CSV, s", "Range", "JSON Lines, s", "Range", "Ratio"]
    print_table(header, [row for row, _ in outcomes])
    return [target for _, target in outcomes]
