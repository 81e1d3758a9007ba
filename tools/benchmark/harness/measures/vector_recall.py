"""Recall against queries a second, with both engines tuned; and what Varve gives untuned."""

from contextlib import ExitStack
from pathlib import Path

from harness.bench import Bench
from harness.engines.varve import Varve
from harness.files import write_lines
from harness.query import TOP_HITS
from harness.report import Target, at_least, figure, print_section, print_table, progress
from harness.vectors.answers import Answers, Truth
from harness.vectors.contenders import (
    FAISS_HNSW,
    FAISS_INDEXES,
    FAISS_IVF,
    VARVE_INDEXES,
    FaissIndex,
)
from harness.vectors.faiss import Faiss
from harness.vectors.indexes import reading, whole_index
from harness.vectors.plot import plot
from harness.vectors.sets import QUERIES, VectorSet, chosen_sets
from harness.vectors.sweep import COMPARED_RECALL, Sweep, best_speed, run_sweeps
from harness.vectors.varve import Field, VarveVectors

DENSE_TARGET_TIMES = 1.2
BINARY_TARGET_TIMES = 1
# For tq, which scans every code.
FEWER_QUERIES = 150


def search_untuned(driver: VarveVectors, field: Field) -> Answers:
    return driver.search(count=QUERIES if field.has_leaves else FEWER_QUERIES)


def faiss_sweep(faiss: Faiss, index: FaissIndex, settings: str) -> Sweep:
    return Sweep(
        index.group,
        index.family,
        f"FAISS {index.factory} {settings}".strip(),
        index.knob,
        lambda effort: faiss.search(index.factory, f"{settings},{index.knob}={effort}"),
        lambda effort: faiss.search(index.factory, f"{settings},{index.knob}={effort}", batch=True),
    )


def probes_sweep(driver: VarveVectors, field: Field, rerank: int) -> Sweep:
    title = f"{Varve.name} {field.title}" + (f", rerank {rerank}" if rerank else "")
    family = f"{Varve.name} {field.method}"
    return Sweep(Varve.name, family, title, "probes", lambda probes: driver.search(probes, rerank))


def rerank_sweep(driver: VarveVectors, field: Field) -> Sweep:
    title = f"{Varve.name} {field.method}"
    sweep = Sweep(
        Varve.name, title, title, "rerank", lambda rerank: driver.search(0, rerank, FEWER_QUERIES)
    )
    sweep.first_effort = sweep.least_effort = TOP_HITS
    return sweep


def varve_sweeps(driver: VarveVectors, field: Field) -> list[Sweep]:
    # A first pass pays for mapping the index's pages.
    search_untuned(driver, field)
    if not field.has_leaves:
        return [rerank_sweep(driver, field)]
    return [probes_sweep(driver, field, rerank) for rerank in VARVE_INDEXES[field.vectors][field]]


def sweep_row(sweep: Sweep) -> list[str]:
    efforts = " to ".join(str(point.effort) for point in sweep.bracket())
    reach = f"recall stops at {sweep.points[-1].recall:.3f}"
    speeds = [sweep.speed(), sweep.speed(batched=True)]
    return [
        sweep.title,
        f"{sweep.knob} {efforts}" if efforts else reach,
        *(figure(speed) if speed else "" for speed in speeds),
    ]


def judge_speed(vectors: VectorSet, sweeps: list[Sweep]) -> list[Target]:
    title = f"Queries a second at recall {COMPARED_RECALL}, {vectors.name}"
    times = BINARY_TARGET_TIMES if vectors.is_binary else DENSE_TARGET_TIMES
    ours = best_speed(sweeps, Varve.name)
    return [
        at_least(title, ours / best_speed(sweeps, FAISS_IVF, batched), times, baseline)
        for batched, baseline in (
            (False, "FAISS's best IVF"),
            (True, f"FAISS's best IVF, given all {QUERIES:,} queries at once"),
        )
    ]


def judge_defaults(drivers: dict[Field, VarveVectors], truth: Truth) -> list[Target]:
    found = {
        field: search_untuned(driver, field)
        for field, driver in drivers.items()
        if not field.leaves
    }
    recalls = {field: truth.recall(answers) for field, answers in found.items()}
    rows = [[each.method, f"{recalls[each]:.3f}", figure(found[each].per_second)] for each in found]
    print_table(["Varve untuned", "Recall@10", "Queries a second"], rows)
    return [
        Target(
            f"Untuned recall, {field.vectors.name}, {field.method}",
            f"At least {COMPARED_RECALL}",
            f"{recall:.3f}",
            recall >= COMPARED_RECALL,
        )
        for field, recall in recalls.items()
    ]


def print_sweeps(vectors: VectorSet, sweeps: list[Sweep], version: str, rounds: int) -> None:
    print_section(
        f"Queries a second at recall@10 {COMPARED_RECALL} ({vectors.title})",
        f"One thread each, and {QUERIES:,} queries ({FEWER_QUERIES} for tq); FAISS {version}."
        " Speeds are interpolated between the settings on either side of that recall. An index"
        f" with a third of its engine's best speed is timed {rounds + 1} times, in turns, and a"
        " slower one once. FAISS is called beneath its Python wrapper; in one batch it also shares"
        " work between queries.",
    )
    header = ["Index", "Setting", "One at a time", "In one batch"]
    print_table(header, [sweep_row(sweep) for sweep in sweeps])
    if hnsw := best_speed(sweeps, FAISS_HNSW):
        times = best_speed(sweeps, Varve.name) / hnsw
        print(f"One at a time, Varve's best has {times:.2f} times the speed of HNSW.\n")


def compare(bench: Bench, vectors: VectorSet) -> tuple[list[Sweep], list[Target]]:
    rounds = bench.rounds(full=4, quick=1)
    with ExitStack() as stack:
        faiss = stack.enter_context(Faiss(bench.folders, vectors))
        drivers = {
            field: stack.enter_context(reading(bench, vectors, whole_index(bench, field)))
            for field in VARVE_INDEXES[vectors]
        }
        sweeps = [each for field in drivers for each in varve_sweeps(drivers[field], field)]
        for index in FAISS_INDEXES[vectors]:
            faiss.open_cached(index.factory)
            sweeps += [faiss_sweep(faiss, index, settings) for settings in index.settings]
        truth = Truth(faiss.folder)
        run_sweeps(sweeps, truth, rounds)
        print_sweeps(vectors, sweeps, faiss.version(), rounds)
        return sweeps, judge_speed(vectors, sweeps) + judge_defaults(drivers, truth)


def measure(bench: Bench, is_binary: bool, picture: Path) -> list[Target]:
    if not bench.varve:
        return []
    sets = [each for each in chosen_sets(bench.quick) if each.is_binary == is_binary]
    found = {vectors.title: compare(bench, vectors) for vectors in sets}
    write_lines(picture, plot({title: sweeps for title, (sweeps, _) in found.items()}))
    progress(f"the plot is {picture}")
    return [target for _, targets in found.values() for target in targets]


def measure_dense(bench: Bench) -> list[Target]:
    return measure(bench, False, bench.folders.cache / "vector-recall.svg")


def measure_binary(bench: Bench) -> list[Target]:
    return measure(bench, True, bench.folders.cache / "vector-bits.svg")
