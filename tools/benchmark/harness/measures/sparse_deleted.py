"""Exact sparse top-10 with dead rows in the segment, against the same index without them."""

from dataclasses import replace

from harness.bench import Bench
from harness.corpus import DELETED_SHARE
from harness.report import NS_PER_US, Target, at_most, figure, print_section, print_table, ratio
from harness.sparse.indexes import BMP_REORDERED, MAXSCORE, Layout, searching
from harness.sparse.searchers import mean_times
from harness.sparse.sets import SparseSet, chosen_set, sparse_folder
from harness.sparse.truth import Truth

TITLE = f"Sparse top-10, {DELETED_SHARE:.0%} deleted"
TARGET_TIMES = 1.2
LAYOUTS = [MAXSCORE, BMP_REORDERED]


def compare(bench: Bench, vectors: SparseSet, layout: Layout, truth: Truth) -> tuple[float, float]:
    """The mean times, clean and with deletes."""
    with (
        searching(bench, vectors, layout, truth) as clean,
        searching(bench, vectors, replace(layout, with_deletes=True), truth) as deleted,
    ):
        runs = {"clean": clean.run, "deleted": deleted.run}
        means = mean_times(runs, bench.rounds(full=3, quick=1))
    return means["clean"], means["deleted"]


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    vectors = chosen_set(bench.quick)
    truth = Truth(sparse_folder(bench.folders, vectors))
    found = {layout.title: compare(bench, vectors, layout, truth) for layout in LAYOUTS}
    print_section(
        TITLE,
        f"Random rows of {vectors.rows:,} are deleted, and nothing is compacted. Mean times, taken"
        " in turns. The answers are checked against brute force over the live rows.",
    )
    rows = [
        [name, figure(clean / NS_PER_US), figure(deleted / NS_PER_US), ratio(deleted, clean)]
        for name, (clean, deleted) in found.items()
    ]
    print_table(["Index", "Clean, µs", "With deletes, µs", "Ratio"], rows)
    return [
        at_most(f"{TITLE}: {name}", deleted / clean, TARGET_TIMES, "as long as clean")
        for name, (clean, deleted) in found.items()
    ]
