"""A request that fuses text, a dense vector and a sparse one, against its branches asked alone."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from harness.bench import Bench
from harness.failure import BenchError
from harness.files import read_lines, write_lines
from harness.query import TOP_HITS
from harness.report import (
    NS_PER_US,
    Target,
    at_most,
    figure,
    print_section,
    print_table,
    progress,
    ratio,
)
from harness.sparse.searchers import Page, Run, mean_times, reading, request
from harness.sparse.sets import DOCUMENTS_FILE, QUERIES_FILE
from harness.sparse.writer import writing
from harness.vectors.answers import ROUNDING
from harness.vectors.cache import made_by, set_folder
from harness.vectors.sets import GCIDE

TITLE = "A hybrid request"
TARGET_TIMES = 1.1
QUICK_ROWS = 20_000
CANDIDATES = 100
RRF_K = 60
BRANCHES = ("text", "dense", "sparse")
FIELDS = {
    "body": {"type": "text"},
    "embedding": {"type": "dense", "dim": GCIDE.dim, "metric": GCIDE.metric, "train_after": 0},
    "terms": {"type": "sparse", "stored": False},
}


def by_rank(scores: Sequence[float]) -> list[float]:
    return [1 / (RRF_K + rank) for rank in range(1, len(scores) + 1)]


def by_span(scores: Sequence[float]) -> list[float]:
    least, most = min(scores, default=0), max(scores, default=0)
    return [(score - least) / (most - least) if most > least else 1 for score in scores]


FUSIONS: dict[str, Callable[[Sequence[float]], list[float]]] = {"rrf": by_rank, "weighted": by_span}


def expect_fusion(fusion: str, pages: dict[str, list[Page]]) -> None:
    """A fused request that did less work than its branches would give other scores."""
    for number, page in enumerate(pages[fusion]):
        sums: dict[str, float] = defaultdict(float)
        for branch in BRANCHES:
            scores = pages[branch][number].scores
            for key, share in zip(scores, FUSIONS[fusion](list(scores.values())), strict=True):
                sums[key] += share
        best = sorted(sums.values(), reverse=True)[:TOP_HITS]
        found = [*page.scores.values(), *(sums[key] for key in page.scores)]
        pairs = zip(found, best * 2, strict=False)
        is_right = all(math.isclose(one, other, rel_tol=ROUNDING) for one, other in pairs)
        if len(page.scores) != len(best) or not is_right:
            raise BenchError(f"{fusion} of query {number}: found {page.scores}, expected {best}")


def requests_of(query: dict[str, Any]) -> dict[str, str]:
    text = {"text": query["body"], "plain": True}
    dense, sparse = ({"field": field, "vector": query[field]} for field in ("embedding", "terms"))
    alone = {
        "text": request(**text, limit=CANDIDATES),
        "dense": request(near=[dense], limit=CANDIDATES),
        "sparse": request(near=[sparse], limit=CANDIDATES),
    }
    return alone | {
        fusion: request(**text, near=[dense, sparse], fusion=fusion, candidates=CANDIDATES)
        for fusion in FUSIONS
    }


def build_index(bench: Bench, documents: Path, rows: int) -> Path:
    progress("building Varve's index of text and both kinds of vector")
    with documents.open(encoding="utf-8") as lines:
        chosen = write_lines(bench.work / "hybrid.jsonl", map(str.rstrip, islice(lines, rows)))
    with writing(bench, bench.new_index_path()) as writer:
        writer.load(FIELDS, chosen)
        writer.run("train", "embedding")
        writer.expect_rows(rows, dead_rows=0)
    return writer.index


def time_requests(bench: Bench, index: Path, queries: Path) -> dict[str, float]:
    records = map(json.loads, read_lines(queries))
    requests = [requests_of(query) for query in records if query["body"]]
    with reading(bench, index) as driver:
        runs = {name: Run(driver, [each[name] for each in requests]) for name in requests[0]}
        pages = {name: run.answer() for name, run in runs.items()}
        for fusion in FUSIONS:
            expect_fusion(fusion, pages)
        return mean_times(runs, bench.rounds(full=5, quick=1))


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    embeddings = set_folder(bench.folders, GCIDE)
    folder = made_by(bench.folders, "make_hybrid_set.py", "hybrid", embeddings)
    rows = QUICK_ROWS if bench.quick else GCIDE.rows
    index = build_index(bench, folder / DOCUMENTS_FILE, rows)
    means = time_requests(bench, index, folder / QUERIES_FILE)
    total = sum(means[branch] for branch in BRANCHES)
    print_section(
        TITLE,
        f"{rows:,} entries, each with its text, its embedding and a sparse vector, indexed by the"
        f" default methods. A branch alone is asked for its {CANDIDATES} candidates, and a fused"
        f" request for {TOP_HITS} hits, whose scores are checked against the branches' answers.",
    )
    table = [[name, figure(ns / NS_PER_US), ratio(ns, total)] for name, ns in means.items()]
    print_table(["Request", "Mean, µs", "Over the sum of the branches"], table)
    baseline = "the sum of its branches"
    return [
        at_most(f"{TITLE}, {fusion}", means[fusion] / total, TARGET_TIMES, baseline)
        for fusion in FUSIONS
    ]
