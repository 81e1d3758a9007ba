"""Commits changes at a fixed rate, from a thread, for as long as its caller needs."""

import itertools
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event

from harness.changes import Changes

COMMITS_A_SECOND = 100


@dataclass
class Progress:
    # Not counting the documents that were added again.
    operations: int = 0
    commits: int = 0
    seconds: float = 0.0


def write_until(changes: Changes, rate: int, stop: Event, progress: Progress) -> None:
    """It keeps to a timetable, so a slow commit is followed by quicker ones."""
    makers = [changes.upsert, changes.delete, changes.update]
    upcoming = itertools.cycle(makers)
    deletes_a_second = rate // len(makers)
    start = time.monotonic()
    while not stop.wait(start + progress.commits / COMMITS_A_SECOND - time.monotonic()):
        progress.commits += 1
        due = progress.commits * rate // COMMITS_A_SECOND - progress.operations
        operations = [changes.add_again() for _ in range(len(changes.deleted) - deletes_a_second)]
        operations += [make() for make in itertools.islice(upcoming, due)]
        if operations:
            changes.commit(operations)
        progress.operations += due
    progress.seconds = time.monotonic() - start


@contextmanager
def writing_steadily(changes: Changes, rate: int) -> Iterator[Progress]:
    """Equal thirds of upserts, deletes and price updates. On top of that rate, each deleted
    document is added again a second later."""
    stop = Event()
    progress = Progress()
    with ThreadPoolExecutor(max_workers=1) as pool:
        writing = pool.submit(write_until, changes, rate, stop, progress)
        try:
            yield progress
        finally:
            stop.set()
        writing.result()
