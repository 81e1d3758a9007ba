"""The command line. `tools/bench` builds Varve and then runs this."""

import argparse
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Collection
from pathlib import Path

from harness.bench import Bench
from harness.columns.arms import ARM_NAMES
from harness.dataset import DATASET_NAMES
from harness.engines import ENGINES
from harness.engines.engine import Folders
from harness.failure import BenchError
from harness.figures import write_figures
from harness.machine import describe_machine
from harness.measures import MEASURES, ONLY_ON_REQUEST
from harness.report import BYTES_PER_MB, print_section, print_table, print_targets, progress
from harness.search.kinds import KINDS

SOAK_SECONDS = 600
QUICK_SOAK_SECONDS = 5
CHANGE_RATE = 1000
CHOICES: dict[str, Collection[str]] = {
    "--only": MEASURES,
    "--engines": ENGINES,
    "--corpus": DATASET_NAMES,
    "--kinds": KINDS,
    "--arms": ARM_NAMES,
}

CACHE = "~/.cache/varve-bench"
EPILOG = f"""examples: tools/bench --quick --only search,load --engines varve,tantivy
          tools/bench --only search --engines varve --corpus large --kinds top-10,count
          tools/bench --only column-updates --engines varve --arms overlay
          tools/bench --only sparse-search,sparse-reorder,sparse-deleted --engines varve,lucene

--corpus applies to search, load, size, after-commit, churn and readers; --kinds to search.
The column parts run Varve and Lucene; --arms chooses how they change rows.
The vector parts run Varve and FAISS; --quick leaves out the sets of a million.
The sparse parts run Varve and Lucene on a million vectors, or with --quick on 50,000.
text-reorder, hybrid and cranfield run Varve alone; cranfield needs $VARVE_TEST_DATA.
Vectors and the peers' indexes of them are made once, in {CACHE}/vectors.
Corpora, true answers and the peers' merged indexes are made once, in {CACHE}/made.
Each run leaves its figures as JSON in {CACHE}/figures.
With Varve and a peer, search draws {CACHE}/search.svg.
Run only if --only names it: {", ".join(ONLY_ON_REQUEST)}.
Exits 1 if an engine fails or gives a wrong answer; a missed target is only reported."""


def names_among(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(known)}")
        return [name for name in known if name in names]

    return parse


def whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/bench",
        description="Run Varve beside its peers on dict-gcide, and print tables in Markdown.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    for flag, known in CHOICES.items():
        parser.add_argument(
            flag,
            type=names_among(known),
            default=[name for name in known if name not in ONLY_ON_REQUEST],
            metavar="NAME,...",
            help=f"some of: {', '.join(known)}",
        )
    parser.add_argument("--quick", action="store_true", help="less work, for rough figures")
    parser.add_argument(
        "--soak-seconds",
        type=whole_number,
        metavar="N",
        help=f"how long the soak lasts: {SOAK_SECONDS}, or {QUICK_SOAK_SECONDS} with --quick",
    )
    parser.add_argument(
        "--change-rate",
        type=whole_number,
        default=CHANGE_RATE,
        metavar="N",
        help=f"the writer's operations a second in churn: {CHANGE_RATE}",
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def print_setup(bench: Bench) -> None:
    rows = describe_machine(bench.work)
    for engine in bench.engines:
        with engine.start() as driver:
            rows.append([engine.name, driver.version()])
    for dataset in bench.datasets:
        size = f"{dataset.rows:,} rows, {dataset.text_bytes / BYTES_PER_MB:.1f} MB of words"
        rows.append([f"Corpus {dataset.name}", size])
    print_section("Setup", "A quick run: the figures are rough." if bench.quick else "A full run.")
    print_table(["Part", "What ran"], rows)


def run(options: argparse.Namespace) -> None:
    folders = Folders(build=options.build.resolve(), cache=options.cache.resolve())
    engines = [ENGINES[name](folders) for name in options.engines]
    soak_seconds = options.soak_seconds or (QUICK_SOAK_SECONDS if options.quick else SOAK_SECONDS)
    # Not in /tmp, which may be memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="run-", dir=folders.cache) as work:
        bench = Bench(
            folders=folders,
            work=Path(work),
            engines=engines,
            quick=options.quick,
            arms=options.arms,
            soak_seconds=soak_seconds,
            corpus_names=options.corpus,
            kinds=[KINDS[name] for name in options.kinds],
            change_rate=options.change_rate,
        )
        print_setup(bench)
        targets = []
        for name in options.only:
            # Writes left over from builds and earlier measures would slow this one's syncs.
            os.sync()
            start = time.monotonic()
            targets += MEASURES[name](bench)
            progress(f"{name} took {time.monotonic() - start:.0f} s")
    if targets:
        print_targets(targets)
    progress(f"the figures are in {write_figures(folders.cache / 'figures')}")


def main() -> int:
    options = parse_options()
    # So that drivers, daemons and indexes are cleared away, as they are after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run(options)
    except (BenchError, OSError) as error:
        progress(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
