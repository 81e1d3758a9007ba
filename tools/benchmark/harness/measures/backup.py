"""A backup, which checks every checksum, beside a plain copy that is synced."""

import time
from pathlib import Path
from statistics import median

from harness.bench import Bench
from harness.engines.varve import Varve, output_of
from harness.files import disk_bytes
from harness.page_cache import evict
from harness.report import (
    BYTES_PER_MB,
    NS_PER_MS,
    NS_PER_SECOND,
    Target,
    figure,
    print_section,
    print_table,
    ratio,
    spread,
)
from harness.rounds import sample_in_turns

BACKUP = "varve backup"
PLAIN = "cp, then sync"
COPY_AND_SYNC = 'cp -r --reflink=never "$0" "$1" && sync "$1"/* "$1" "$1/.."'


def time_copy(bench: Bench, varve: Varve, way: str, is_cold: bool) -> int:
    source = bench.merged_index(varve)
    if is_cold:
        evict(source)
    else:
        varve.verify(source)
    with bench.scratch_index() as copy:
        start_ns = time.monotonic_ns()
        if way == BACKUP:
            output_of(varve.folders.build / "varve", "backup", source, copy)
        else:
            output_of(Path("sh"), "-c", COPY_AND_SYNC, source, copy)
        took_ns = time.monotonic_ns() - start_ns
        varve.verify(copy)
    return took_ns


def compare(bench: Bench, varve: Varve, is_cold: bool, rounds: int) -> list[list[str]]:
    size_mb = disk_bytes(bench.merged_index(varve)) / BYTES_PER_MB
    found = sample_in_turns(
        [BACKUP, PLAIN], rounds, lambda way: time_copy(bench, varve, way, is_cold)
    )
    return [
        [
            "On the disk" if is_cold else "In the page cache",
            way,
            figure(median(times) / NS_PER_MS),
            spread([took_ns / NS_PER_MS for took_ns in times]),
            figure(size_mb * NS_PER_SECOND / median(times)),
            ratio(median(times), median(found[PLAIN])),
        ]
        for way, times in found.items()
    ]


def measure(bench: Bench) -> list[Target]:
    if not (varve := bench.varve):
        return []
    rounds = bench.rounds(full=15, quick=3)
    rows = [row for is_cold in (False, True) for row in compare(bench, varve, is_cold, rounds)]
    size_mb = disk_bytes(bench.merged_index(varve)) / BYTES_PER_MB
    print_section(
        "Backup",
        f"The merged corpus, {figure(size_mb)} MB, to the same disk, from the start of the command"
        f" until the copy is durable; the median of {rounds}. Every copy is then verified.",
    )
    print_table(["Source", "By", "Milliseconds", "Range", "MB/s", "Time beside cp"], rows)
    return []
