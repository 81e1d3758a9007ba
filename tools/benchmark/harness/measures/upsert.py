"""One durable upsert, against the least that a durable write can cost on this filesystem."""

import os
import random
import time
from dataclasses import dataclass, field
from statistics import median
from typing import BinaryIO

from harness.bench import Bench
from harness.corpus import SEED, Corpus, document_of
from harness.engines.engine import Engine
from harness.engines.varve import Varve
from harness.report import Target, median_and_p99, print_section, print_table, ratio

APPEND_BYTES = 4096
TARGET_TIMES_THE_APPEND = 2
UPSERTS_A_TURN = 20
# Engines whose commits take milliseconds stop early.
MOST_SECONDS_AN_ENGINE = 8
# Added to each new body, so that a search can show that the upserts took effect.
MARKER = "replacedbythebenchmark"


@dataclass
class Samples:
    upsert_ns: list[int] = field(default_factory=list)
    append_ns: list[int] = field(default_factory=list)


def timed_append(file: BinaryIO) -> int:
    block = os.urandom(APPEND_BYTES)
    start = time.perf_counter_ns()
    file.write(block)
    os.fdatasync(file.fileno())
    return time.perf_counter_ns() - start


def replacements(corpus: Corpus, turns: int) -> list[list[str]]:
    """For each turn, documents that give a live key the body of another entry."""
    chance = random.Random(SEED)
    rows = chance.sample(range(len(corpus)), turns * UPSERTS_A_TURN)
    documents = [document_of(row, f"{chance.choice(corpus.bodies)} {MARKER}") for row in rows]
    return [documents[turn::turns] for turn in range(turns)]


def sample(bench: Bench, engine: Engine) -> Samples:
    """Each engine takes turns with the append alone, so that none pays for another's merges."""
    warm_up_turns = bench.rounds(full=15, quick=3) if engine.needs_warm_up else 1
    turns = replacements(bench.corpus, warm_up_turns + bench.rounds(full=100, quick=10))
    samples = Samples()
    with (
        bench.scratch_index(bench.merged_index(engine)) as index,
        engine.start() as driver,
        driver.opened(index),
        index.with_name("appended").open("ab", buffering=0) as file,
    ):
        for documents in turns[:warm_up_turns]:
            driver.upsert(documents)
        deadline = time.monotonic() + MOST_SECONDS_AN_ENGINE
        for documents in turns[warm_up_turns:]:
            samples.upsert_ns += driver.upsert(documents)
            samples.append_ns += [timed_append(file) for _ in documents]
            if time.monotonic() > deadline:
                break
        driver.expect_live_rows(len(bench.corpus))
        driver.expect_counts({MARKER: warm_up_turns * UPSERTS_A_TURN + len(samples.upsert_ns)})
    return samples


def measure(bench: Bench) -> list[Target]:
    by_engine = {engine.name: sample(bench, engine) for engine in bench.engines}
    rows = [
        [
            name,
            f"{len(samples.upsert_ns):,}",
            *median_and_p99(samples.upsert_ns),
            *median_and_p99(samples.append_ns),
            ratio(median(samples.upsert_ns), median(samples.append_ns)),
        ]
        for name, samples in by_engine.items()
    ]
    print_section(
        "One durable upsert",
        f"Replace a document and commit, in turns of {UPSERTS_A_TURN} with a 4 KiB append and"
        " `fdatasync` on the same filesystem.",
    )
    header = ["Engine", "Upserts", "Median, µs", "p99, µs", "Append, µs", "Its p99, µs", "Ratio"]
    print_table(header, rows)
    if not (varve := by_engine.get(Varve.name)):
        return []
    times = median(varve.upsert_ns) / median(varve.append_ns)
    goal = f"At most {TARGET_TIMES_THE_APPEND} times a synced append"
    met = times <= TARGET_TIMES_THE_APPEND
    return [Target("One durable upsert", goal, f"{times:.2f} times", met)]
