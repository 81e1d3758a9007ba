"""What metrics, and probes that nobody traces, take from the rate of one-row commits."""

import json
import socket
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from harness.bench import INDEX_NAME, Bench
from harness.engines.varve import Varve, VarveDriver
from harness.failure import BenchError, expect
from harness.machine import filesystem
from harness.report import NS_PER_SECOND, Target, figure, print_section, print_table, progress
from harness.revisions import Revision, write_revision
from harness.rounds import median_interval, sample_in_turns

TITLE = "The cost of metrics and idle probes"
TARGET_PERCENT = 2
SCRAPES_A_SECOND = 10
MEMORY = Path("/dev/shm")


@dataclass(frozen=True)
class Arm:
    name: str
    measures: bool
    is_scraped: bool = False


OFF = Arm("Off", measures=False)
ON = Arm("On", measures=True)
SCRAPED = Arm("On, and scraped", measures=True, is_scraped=True)


def scrape_until(root: Path, done: threading.Event) -> None:
    call = json.dumps({"method": "io.varve.Metrics", "parameters": {}}).encode() + b"\0"
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(root / "varve.sock"))
        while True:
            connection.sendall(call)
            reply = b""
            while not reply.endswith(b"\0") and (more := connection.recv(2**16)):
                reply += more
            if b"_bucket" not in reply:
                raise BenchError(f"a scrape gave no histogram: {reply[:200]!r}")
            if done.wait(1 / SCRAPES_A_SECOND):
                return


@contextmanager
def scraping(root: Path) -> Iterator[None]:
    done = threading.Event()
    with ThreadPoolExecutor() as pool:
        scraper = pool.submit(scrape_until, root, done)
        try:
            yield
        finally:
            done.set()
        scraper.result()


def commit_rate(varve: Varve, place: Path, revision: Revision, arm: Arm) -> float:
    """Each run has its own daemon, so that no arm keeps a lucky layout of memory."""
    options = ["--metrics", "on" if arm.measures else "off"]
    with tempfile.TemporaryDirectory(prefix="varve-", dir=place) as folder:
        index = Path(folder) / "root" / INDEX_NAME
        index.parent.mkdir()
        with VarveDriver(varve.folders, options) as driver, driver.opened(index):
            with scraping(index.parent) if arm.is_scraped else nullcontext():
                took_ns = int(varve.probe("bench-clients", index, revision.file, "1")["ns"])
            driver.expect_live_rows(len(set(revision.rows)))
            expect("Whether the daemon measured", "activity" in driver.status(), arm.measures)
    return len(revision.rows) * NS_PER_SECOND / took_ns


def compare(
    varve: Varve, place: Path, revision: Revision, rounds: int
) -> tuple[list[list[str]], Target]:
    name = filesystem(place)
    progress(f"{rounds} rounds on {name}")
    rates = sample_in_turns(
        [OFF, ON, SCRAPED], rounds, partial(commit_rate, varve, place, revision)
    )
    rows = [[name, OFF.name, figure(median(rates[OFF])), "", ""]]
    most = {}
    for arm in (ON, SCRAPED):
        costs = [100 * (1 - on / off) for on, off in zip(rates[arm], rates[OFF], strict=True)]
        least, most[arm] = median_interval(costs)
        interval = f"{least:.1f}% to {most[arm]:.1f}%"
        rows.append([name, arm.name, figure(median(rates[arm])), f"{median(costs):.1f}%", interval])
    goal = f"Under {TARGET_PERCENT}% of the commit rate on {name}"
    return rows, Target(TITLE, goal, f"at most {most[ON]:.1f}%", most[ON] < TARGET_PERCENT)


def measure(bench: Bench) -> list[Target]:
    if not (varve := bench.varve):
        return []
    if b".note.stapsdt" not in (varve.folders.build / "varved").read_bytes():
        raise BenchError(f"varved was built without probes; remove {varve.folders.build}")
    revision = write_revision(bench, 0, batches=1)
    rounds = bench.rounds(full=200, quick=6)
    found = [compare(varve, place, revision, rounds) for place in (bench.work, MEMORY)]
    print_section(
        TITLE,
        f"{len(revision.rows):,} durable one-row commits from one client into a new index, with"
        f" `--metrics` off and on, and on while scraped {SCRAPES_A_SECOND} times a second. On tmpfs"
        f" no sync hides the cost. The arms take turns for {rounds} rounds; the cost is the median"
        " of each round's, and the target goes by the upper end of its interval.",
    )
    header = ["Filesystem", "Metrics", "Commits/s", "Cost", "95% interval"]
    print_table(header, [row for rows, _ in found for row in rows])
    return [target for _, target in found]
