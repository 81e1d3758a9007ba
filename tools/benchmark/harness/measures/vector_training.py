"""Training a model and encoding every row, on one core, with as many centroids as FAISS."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness.bench import Bench
from harness.failure import expect
from harness.report import NS_PER_SECOND, Target, at_most, figure, print_section, print_table, ratio
from harness.vectors.answers import Truth
from harness.vectors.faiss import Faiss
from harness.vectors.indexes import load, reading, row_list, writing
from harness.vectors.sets import VectorSet, chosen_sets
from harness.vectors.varve import Field, fields_of

LEAVES = 1024
# With every true neighbour that they hold reranked, recall shows how good the centroids are.
PROBES = 32
RERANK = 500
CHECKED_QUERIES = 500


@dataclass(frozen=True)
class Training:
    title: str
    seconds: float
    recall: float


@contextmanager
def one_core() -> Iterator[None]:
    """For the processes that start meanwhile."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def train_faiss(bench: Bench, vectors: VectorSet) -> Training:
    factory = f"BIVF{LEAVES}" if vectors.is_binary else f"IVF{LEAVES},Flat"
    with Faiss(bench.folders, vectors) as faiss:
        took_ns = faiss.build(factory)
        answers = faiss.search(factory, f"nprobe={PROBES}", CHECKED_QUERIES)
    recall = Truth(faiss.folder).recall(answers)
    return Training(f"FAISS {factory}", took_ns / NS_PER_SECOND, recall)


def train_varve(bench: Bench, field: Field) -> Training:
    vectors = field.vectors
    with bench.scratch_index() as index:
        with writing(bench, vectors, index) as driver:
            load(driver, field, row_list(bench, range(vectors.rows)))
        with one_core(), writing(bench, vectors, index) as driver:
            driver.settle()
            took_ns = driver.train()
            expect("The model's leaves", driver.model()["leaves"], LEAVES)
        with reading(bench, vectors, index) as driver:
            answers = driver.search(PROBES, RERANK, CHECKED_QUERIES)
    recall = Truth(driver.folder).recall(answers)
    return Training(f"Varve {field.method}", took_ns / NS_PER_SECOND, recall)


def compare(bench: Bench, vectors: VectorSet) -> list[Training]:
    """FAISS comes last."""
    fields = [Field(vectors, each.method, LEAVES) for each in fields_of(vectors) if each.has_leaves]
    return [*(train_varve(bench, field) for field in fields), train_faiss(bench, vectors)]


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    found = {vectors.name: compare(bench, vectors) for vectors in chosen_sets(bench.quick)}
    print_section(
        "Training",
        f"{LEAVES:,} centroids, one thread each, once. Varve's time is that of `train`, which also"
        " encodes every row and publishes the codes durably. FAISS's is `train` and `add` of its"
        " quickest IVF index to build, which makes no codes. Each takes its default sample and"
        " number of iterations, so recall shows whether speed was bought with worse centroids.",
    )
    rows = [
        [
            name,
            each.title,
            figure(each.seconds),
            ratio(each.seconds, trainings[-1].seconds),
            f"{each.recall:.3f}",
        ]
        for name, trainings in found.items()
        for each in trainings
    ]
    print_table(["Set", "Index", "Seconds", "Over FAISS", f"Recall@10 at {PROBES} probes"], rows)
    return [
        at_most(f"Training, {name} ({each.title})", each.seconds / peer.seconds, 1, "FAISS's time")
        for name, (*ours, peer) in found.items()
        for each in ours
    ]
