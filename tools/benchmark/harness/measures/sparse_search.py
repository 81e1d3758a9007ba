"""Exact top-10 over sparse vectors, beside Lucene's FeatureField."""

import json
from contextlib import ExitStack
from statistics import fmean

from harness.bench import Bench
from harness.engines.lucene import Lucene
from harness.files import disk_bytes
from harness.report import (
    BYTES_PER_MB,
    NS_PER_US,
    Target,
    at_least,
    figure,
    median_and_p99,
    print_section,
    print_table,
    ratio,
)
from harness.sparse.indexes import (
    BMP,
    BMP_REORDERED,
    MAXSCORE,
    MAXSCORE_U8,
    Checked,
    checked,
    index_of,
    searching,
)
from harness.sparse.lucene import FEATURE_PRECISION, cached_index, warm_lucene
from harness.sparse.searchers import skipped_share, time_in_turns
from harness.sparse.sets import SHAPE_FILE, SparseSet, chosen_set, sparse_folder
from harness.sparse.truth import Truth

TITLE = "Exact sparse top-10"
TARGET_TIMES = 2
LAYOUTS = [MAXSCORE, MAXSCORE_U8, BMP, BMP_REORDERED]


def print_set(bench: Bench, vectors: SparseSet) -> None:
    print_section(
        "The sparse vectors",
        "Shaped like SPLADE's, but counted from dict-gcide. A document joins three passages that"
        " share a word, and a query is six words of a passage that is in no document. A text"
        " activates its own words by count and rarity, and more weakly those that occur with them;"
        " after noise, a weight is log(1 + x) of what exceeds a threshold.",
    )
    shape = json.loads((sparse_folder(bench.folders, vectors) / SHAPE_FILE).read_bytes())
    print_table(["The vectors", "Figure"], shape)


def index_sizes(bench: Bench, vectors: SparseSet) -> dict[str, int]:
    """Builds whatever is missing."""
    indexes = {each.title: index_of(bench, vectors, each) for each in LAYOUTS if bench.varve}
    if bench.lucene:
        indexes[Lucene.name] = cached_index(bench, vectors)
    return {name: disk_bytes(index) for name, index in indexes.items()}


def open_all(bench: Bench, vectors: SparseSet, stack: ExitStack) -> dict[str, Checked]:
    truth = Truth(sparse_folder(bench.folders, vectors))
    found = {
        layout.title: stack.enter_context(searching(bench, vectors, layout, truth))
        for layout in LAYOUTS
        if bench.varve
    }
    if bench.lucene:
        run = stack.enter_context(warm_lucene(bench, vectors))
        found[Lucene.name] = checked(Lucene.name, run, truth, FEATURE_PRECISION)
    return found


def print_times(
    found: dict[str, Checked], times: dict[str, list[float]], sizes: dict[str, int]
) -> None:
    lucene = times.get(Lucene.name)
    rows = [
        [
            name,
            figure(fmean(each) / NS_PER_US),
            *median_and_p99(each),
            ratio(fmean(lucene), fmean(each)) if lucene else "",
            skipped_share(found[name].pages),
            f"{found[name].recall:.4f}",
            figure(sizes[name] / BYTES_PER_MB),
        ]
        for name, each in times.items()
    ]
    header = ["Index", "Mean, µs", "Median", "p99", "Speed / Lucene's", "Blocks skipped", "Recall"]
    print_table([*header, "MB"], rows)


def measure(bench: Bench) -> list[Target]:
    if not bench.varve and not bench.lucene:
        return []
    vectors = chosen_set(bench.quick)
    rounds = bench.rounds(full=3, quick=1)
    print_set(bench, vectors)
    sizes = index_sizes(bench, vectors)
    with ExitStack() as stack:
        found = open_all(bench, vectors, stack)
        times = time_in_turns({name: each.run for name, each in found.items()}, rounds)
    print_section(
        TITLE,
        f"One segment and one thread; each query's median of {rounds} passes, taken in turns."
        " Lucene has a BooleanQuery of linear feature queries, counts no hits and fetches no keys."
        " Recall is of the top 10 by brute force over the unrounded weights; each score and each"
        " miss is checked to be within the engine's rounding.",
    )
    print_times(found, times, sizes)
    if not bench.varve or not bench.lucene:
        return []
    speeds = {name: fmean(times[Lucene.name]) / fmean(each) for name, each in times.items()}
    return [
        at_least(f"{TITLE}: {each.title}", speeds[each.title], TARGET_TIMES, "as fast as Lucene")
        for each in LAYOUTS
    ]
