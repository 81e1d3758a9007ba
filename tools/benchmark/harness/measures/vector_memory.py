"""A reader's private memory after many searches for neighbours."""

from pathlib import Path

from harness.bench import Bench
from harness.machine import proc_kib
from harness.report import KIB_PER_MIB, Target, print_section, print_table
from harness.vectors.indexes import index_with_deletes, reading
from harness.vectors.sets import QUERIES, chosen_sets
from harness.vectors.varve import Field, fields_of

TARGET_MIB = 2
# Where every query scans the whole set.
FEWER_QUERIES = 50
LABELS = ("Private_Dirty", "Anonymous", "Rss")


def memory_kib(bench: Bench, field: Field) -> list[int]:
    count = QUERIES if field.has_leaves else FEWER_QUERIES
    with reading(bench, field.vectors, index_with_deletes(bench, field)) as driver:
        driver.search(count=count)
        driver.search(count=count, where="bucket:0")
        rollup = Path(f"/proc/{driver.process.pid}/smaps_rollup")
        return [proc_kib(rollup, label) for label in LABELS]


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    fields = [field for vectors in chosen_sets(bench.quick) for field in fields_of(vectors)]
    found = {field: memory_kib(bench, field) for field in fields}
    print_section(
        "A vector reader's memory",
        f"The whole process, in KiB, after {QUERIES:,} untuned searches ({FEWER_QUERIES} for flat"
        " and tq) and as many with a filter, in an index with deleted rows. Rss includes the"
        " mapped files, which every reader shares.",
    )
    rows = [
        [field.vectors.name, field.method, *(f"{kib:,}" for kib in each)]
        for field, each in found.items()
    ]
    print_table(["Set", "Method", *LABELS], rows)
    kib = max(max(dirty, anonymous) for dirty, anonymous, _ in found.values())
    title = "A vector reader's private memory"
    return [
        Target(title, f"Under {TARGET_MIB} MiB", f"{kib:,} KiB", kib < TARGET_MIB * KIB_PER_MIB)
    ]
