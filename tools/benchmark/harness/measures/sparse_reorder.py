"""BMP before and after reordering: exact, and with a cap on the superblocks that it visits."""

from collections.abc import Sequence
from contextlib import ExitStack

from harness.bench import Bench
from harness.failure import expect
from harness.query import TOP_HITS
from harness.report import (
    BYTES_PER_MB,
    NS_PER_SECOND,
    NS_PER_US,
    Target,
    at_least,
    figure,
    print_section,
    print_table,
)
from harness.sparse.indexes import (
    BMP,
    BMP_REORDERED,
    Layout,
    index_of,
    near_requests,
    reorderings,
    searching,
)
from harness.sparse.searchers import Page, Run, expect_same_hits, mean_times, skipped_share
from harness.sparse.sets import chosen_set, sparse_folder
from harness.sparse.truth import Truth

TITLE = "BMP after reordering"
TARGET_TIMES = 1.5
ORDERS = {BMP: "as loaded", BMP_REORDERED: "reordered"}
EXACT = 0
PROBES = (256, 64, 16)


def recall(pages: Sequence[Page], exact: Sequence[Page]) -> float:
    expect("Varve's short pages", sum(len(page.scores) < TOP_HITS for page in pages), 0)
    pairs = zip(pages, exact, strict=True)
    right = sum(len(page.scores.keys() & best.scores.keys()) for page, best in pairs)
    return right / (TOP_HITS * len(pages))


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    vectors = chosen_set(bench.quick)
    reordering = reorderings[index_of(bench, vectors, BMP_REORDERED)]
    truth = Truth(sparse_folder(bench.folders, vectors))
    runs: dict[tuple[Layout, int], Run] = {}
    with ExitStack() as stack:
        for layout in ORDERS:
            exact = stack.enter_context(searching(bench, vectors, layout, truth)).run
            runs[layout, EXACT] = exact
            for probes in PROBES:
                requests = near_requests(truth.queries, probes=probes)
                runs[layout, probes] = Run(exact.driver, requests)
        pages = {case: run.answer() for case, run in runs.items()}
        expect_same_hits("both orders", pages[BMP_REORDERED, EXACT], pages[BMP, EXACT])
        means = mean_times(runs, bench.rounds(full=3, quick=1))
    print_section(
        TITLE,
        f"{vectors.rows:,} vectors, loaded in random order. `varve reorder` took"
        f" {figure(reordering.took_ns / NS_PER_SECOND)} s to converge, and the field went from"
        f" {figure(reordering.bytes_before / BYTES_PER_MB)} to"
        f" {figure(reordering.bytes_after / BYTES_PER_MB)} MB, beside"
        f" {figure(reordering.order_bytes / BYTES_PER_MB)} MB for the order. Recall is of the exact"
        " top 10, whose scores are checked to be the same in both orders.",
    )
    rows = [
        [
            ORDERS[layout],
            str(probes or "exact"),
            figure(mean_ns / NS_PER_US),
            skipped_share(pages[layout, probes]),
            f"{recall(pages[layout, probes], pages[layout, EXACT]):.3f}",
        ]
        for (layout, probes), mean_ns in means.items()
    ]
    print_table(["Order", "Probes", "Mean, µs", "Blocks skipped", "Recall"], rows)
    times = means[BMP, EXACT] / means[BMP_REORDERED, EXACT]
    return [at_least(TITLE, times, TARGET_TIMES, "as fast as before it")]
