"""Dropping deleted vectors, beside a plain copy of the input that is synced."""

import time
from pathlib import Path
from statistics import median

from harness.bench import Bench
from harness.corpus import DELETED_SHARE
from harness.engines.varve import output_of
from harness.failure import expect
from harness.files import disk_bytes
from harness.measures.backup import COPY_AND_SYNC, PLAIN
from harness.report import (
    BYTES_PER_MB,
    NS_PER_MS,
    Target,
    at_most,
    figure,
    print_section,
    print_table,
    ratio,
    spread,
)
from harness.rounds import sample_in_turns
from harness.vectors.indexes import index_with_deletes, writing
from harness.vectors.sets import chosen_sets
from harness.vectors.varve import Field, fields_of

COMPACT = "Compaction"
TARGET_TIMES = 3


def compact_ms(bench: Bench, field: Field, source: Path) -> float:
    live_rows = field.vectors.rows - round(field.vectors.rows * DELETED_SHARE)
    with (
        bench.scratch_index(source, linked=True) as index,
        writing(bench, field.vectors, index) as driver,
    ):
        before = driver.status()["vectors"][0]
        took_ns = driver.compact()
        driver.expect_rows(live_rows, dead_rows=0)
        after = driver.status()["vectors"][0]
    expect("The model after compaction", after["model"], before["model"])
    expect("The codes after compaction", after["encoded"], live_rows if field.has_codes else 0)
    return took_ns / NS_PER_MS


def copy_ms(bench: Bench, source: Path) -> float:
    with bench.scratch_index() as copy:
        start_ns = time.monotonic_ns()
        output_of(Path("sh"), "-c", COPY_AND_SYNC, source, copy)
        return (time.monotonic_ns() - start_ns) / NS_PER_MS


def compare(bench: Bench, field: Field, rounds: int) -> dict[str, list[float]]:
    assert bench.varve
    source = index_with_deletes(bench, field)
    # It reads every page into the cache.
    bench.varve.verify(source)
    return sample_in_turns(
        [COMPACT, PLAIN],
        rounds,
        lambda way: compact_ms(bench, field, source) if way == COMPACT else copy_ms(bench, source),
    )


def table_row(bench: Bench, field: Field, times: dict[str, list[float]]) -> list[str]:
    return [
        field.vectors.name,
        field.method,
        figure(disk_bytes(index_with_deletes(bench, field)) / BYTES_PER_MB),
        *(cell for each in times.values() for cell in (figure(median(each)), spread(each))),
        ratio(median(times[COMPACT]), median(times[PLAIN])),
    ]


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    rounds = bench.rounds(full=3, quick=1)
    sets = chosen_sets(bench.quick)
    found = {field: compare(bench, field, rounds) for each in sets for field in fields_of(each)}
    title = f"Compacting away {DELETED_SHARE:.0%} of the vectors"
    print_section(
        title, f"Scattered; from one segment to one, durable; a warm cache; the median of {rounds}."
    )
    header = ["Set", "Method", "Input, MB", f"{COMPACT}, ms", "Range", f"{PLAIN}, ms", "Range"]
    print_table([*header, "Ratio"], [table_row(bench, *each) for each in found.items()])
    shares = {field: median(each[COMPACT]) / median(each[PLAIN]) for field, each in found.items()}
    worst = {each: max(shares[field] for field in fields_of(each)) for each in sets}
    return [
        at_most(f"{title}, {vectors.name} (the slowest method)", share, TARGET_TIMES, PLAIN)
        for vectors, share in worst.items()
    ]
