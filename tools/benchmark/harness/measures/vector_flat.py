"""Exact search over every vector, of floats and of bits."""

from collections.abc import Callable
from statistics import median

from harness.bench import Bench
from harness.engines.varve import Varve
from harness.failure import expect
from harness.report import Target, at_least, figure, print_section, print_table, ratio
from harness.rounds import sample_in_turns
from harness.vectors.answers import Answers, Truth
from harness.vectors.faiss import Faiss
from harness.vectors.indexes import reading, whole_index
from harness.vectors.sets import QUERIES, VectorSet, chosen_sets
from harness.vectors.varve import Field

FAISS = "FAISS"
FAISS_BATCH = "FAISS, in one batch"
BYTES_SCANNED_A_PASS = 10**10


def queries_a_pass(vectors: VectorSet) -> int:
    bytes_each = vectors.dim // 8 if vectors.is_binary else vectors.dim * 4
    return min(QUERIES, BYTES_SCANNED_A_PASS // (vectors.rows * bytes_each))


def exact_speed(name: str, answers: Answers, truth: Truth) -> float:
    expect(f"The recall of a flat search by {name}", truth.recall(answers), 1)
    return answers.per_second


def compare(bench: Bench, vectors: VectorSet, rounds: int) -> dict[str, float]:
    index = whole_index(bench, Field(vectors, "flat"))
    factory = "BFlat" if vectors.is_binary else "Flat"
    count = queries_a_pass(vectors)
    with reading(bench, vectors, index) as varve, Faiss(bench.folders, vectors) as faiss:
        faiss.build(factory)
        truth = Truth(faiss.folder)
        searches: dict[str, Callable[[], Answers]] = {
            Varve.name: lambda: varve.search(count=count),
            FAISS: lambda: faiss.search(factory, count=count),
        }
        varve.search(count=1)
        samples = sample_in_turns(
            list(searches), rounds, lambda name: exact_speed(name, searches[name](), truth)
        )
        batch = exact_speed(FAISS_BATCH, faiss.search(factory, batch=True), truth)
    return {name: median(each) for name, each in samples.items()} | {FAISS_BATCH: batch}


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    rounds = bench.rounds(full=5, quick=1)
    found = {vectors: compare(bench, vectors, rounds) for vectors in chosen_sets(bench.quick)}
    print_section(
        "Flat search",
        f"Queries a second, with one thread and one query at a time; the median of {rounds} passes."
        " Every hit is checked against the true neighbours. Given all its queries at once, FAISS"
        " reads each vector once for many of them, and uses BLAS for floats.",
    )
    rows = [
        [vectors.title, *map(figure, speeds.values()), ratio(speeds[Varve.name], speeds[FAISS])]
        for vectors, speeds in found.items()
    ]
    print_table(["Set", Varve.name, FAISS, FAISS_BATCH, "Varve / FAISS"], rows)
    return [
        at_least(f"Flat search, {vectors.name}", speeds[Varve.name] / speeds[FAISS], 1, "FAISS")
        for vectors, speeds in found.items()
    ]
