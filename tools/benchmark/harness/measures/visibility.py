"""From the start of an upsert until a search in another process finds it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median

from harness import figures
from harness.bench import Bench
from harness.driver import Driver
from harness.engines.engine import Engine
from harness.engines.fts5 import Fts5
from harness.engines.varve import Varve
from harness.replacements import MARKER, Replacement, replacements
from harness.report import Target, faster_than, median_and_p99, print_section, print_table
from harness.request import Request
from harness.rounds import sample_in_turns

TITLE = "An upsert seen by another process"
UPSERTS_A_TURN = 20
# Long enough for the reader to be waiting again when the next upsert begins.
PAUSE_US = 2000
WAYS = ("spin", "wait")


@dataclass
class Pair:
    writer: Driver
    reader: Driver
    upcoming: Iterator[Replacement]
    upserts: int = 0

    def delays_ns(self, way: str) -> list[int]:
        """Both processes read the same clock."""
        turn = list(islice(self.upcoming, UPSERTS_A_TURN))
        self.upserts += len(turn)
        words = [each.own_word for each in turn]
        self.reader.expect_counts(dict.fromkeys(words, 0))
        self.reader.send("await", way, *self.reader.spellings(map(Request, words)))
        documents = [each.document(each.own_word) for each in turn]
        starts_ns = self.writer.numbers("upsert-paced", PAUSE_US, *documents)
        ends_ns = self.reader.receive_numbers()
        return [end - start for start, end in zip(starts_ns, ends_ns, strict=True)]


@contextmanager
def warm_pair(bench: Bench, engine: Engine) -> Iterator[Pair]:
    with (
        bench.scratch_index(bench.merged_index(engine)) as index,
        engine.start_with_defaults() as writer,
        writer.opened(index),
        engine.reading(index) as reader,
    ):
        pair = Pair(writer, reader, replacements(bench.corpus))
        for way in WAYS:
            pair.delays_ns(way)
        yield pair
        writer.expect_live_rows(len(bench.corpus))
        reader.expect_counts({MARKER: pair.upserts})


def sample(bench: Bench, engines: list[Engine]) -> dict[str, dict[str, list[int]]]:
    """By engine, and then by the reader's way of waiting."""
    with ExitStack() as stack:
        pairs = {engine.name: stack.enter_context(warm_pair(bench, engine)) for engine in engines}
        arms = [(name, way) for way in WAYS for name in pairs]
        rounds = bench.rounds(full=50, quick=4)
        turns = sample_in_turns(arms, rounds, lambda arm: pairs[arm[0]].delays_ns(arm[1]))
    return {name: {way: list(chain(*turns[name, way])) for way in WAYS} for name in pairs}


def measure(bench: Bench) -> list[Target]:
    engines: list[Engine] = [each for each in bench.engines if isinstance(each, Varve | Fts5)]
    if not engines:
        return []
    delays_ns = sample(bench, engines)
    print_section(
        TITLE,
        "From just before a durable upsert until another process's search for its new word has a"
        f" hit, in interleaved turns of {UPSERTS_A_TURN}. A reader that spins searches without a"
        " pause. One that waits is woken by Varve; FTS5 cannot wake it, so it naps for 10 µs"
        " between searches. Each engine is judged by its better median.",
    )
    rows = [
        [name, way, f"{len(samples):,}", *median_and_p99(samples)]
        for name, by_way in delays_ns.items()
        for way, samples in by_way.items()
    ]
    print_table(["Engine", "Reader", "Upserts", "Median, µs", "p99, µs"], rows)
    figures.record("delays_ns", delays_ns)
    best_ns = {name: min(median(each[way]) for way in WAYS) for name, each in delays_ns.items()}
    if Varve.name not in best_ns or Fts5.name not in best_ns:
        return []
    return [faster_than(TITLE, best_ns[Varve.name] / best_ns[Fts5.name], Fts5.name)]
