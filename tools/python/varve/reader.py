"""Searching an index in this process, with or without a daemon."""

import json
import math
import os
import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self, TypedDict, Unpack

from varve import _native
from varve._near import Near, Views, split_near
from varve._values import Document, Filter, Key, Path, checked_path
from varve.errors import InvalidError, TimedOutError
from varve.results import Results

# The library sleeps through signals, so a wait comes back this often to let their handlers run.
_WAIT_SLICE_MS = 50


class Selection(TypedDict, total=False):
    """The members of a request that choose documents."""

    query: str | None
    filter: Filter | None
    search_fields: Sequence[str] | None
    plain: bool
    match: Literal["any", "all"]
    prefix: bool
    typos: bool
    soft_deleted: bool


class Request(Selection, total=False):
    """The members of a search, with the names and defaults that they have in JSON."""

    near: Near | Sequence[Near] | None
    fusion: Literal["rrf", "weighted"]
    candidates: int
    text_weight: float
    limit: int
    offset: int
    sort: Sequence[str] | None
    count: bool
    facets: Sequence[str] | None
    facet_limit: int
    stats: Sequence[str] | None
    fields: Sequence[str] | None
    highlight: bool
    timeout_ms: int | None
    exhaustive: bool


class _Source:
    """What a reader and a snapshot have in common."""

    __slots__ = ("__weakref__", "_handle")
    _handle: _native.Handle

    def search(self, text: str | None = None, **request: Unpack[Request]) -> Results:
        """Finds `text`, which may be anything that a person typed; with none, everything."""
        request["text"] = text  # type: ignore[typeddict-unknown-key]
        vectors: Views = ()
        if (near := request.get("near")) is not None:
            request["near"], vectors = split_near(near)
        return Results(self._handle, request, vectors)

    def close(self) -> None:
        """Searches that other threads have begun still finish. Later calls raise ClosedError."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _walk(iterator: _native.Handle) -> Iterator[Document]:
    """As a generator, it also keeps two threads from using the iterator at once."""
    try:
        while documents := json.loads(_native.next_documents(iterator)):
            yield from documents
    finally:
        iterator.close()


class Snapshot(_Source):
    """One generation, which never changes. It keeps its files on disk until it is closed."""

    __slots__ = ("generation", "live_rows")

    def __init__(self, reader: "Reader") -> None:
        self._handle, self.generation, self.live_rows = _native.snapshot(reader._handle)

    def get(self, key: Key) -> Document | None:
        """None if the document is absent or soft-deleted."""
        text = _native.get(self._handle, key)
        return None if text is None else dict(json.loads(text))

    def documents(
        self, text: str | None = None, **selection: Unpack[Selection]
    ) -> Iterator[Document]:
        """Every document that matches, in no particular order."""
        return _walk(_native.select(self._handle, {"text": text, **selection}))

    def schema(self) -> dict[str, Any]:
        return dict(json.loads(_native.schema(self._handle)))

    def status(self) -> dict[str, Any]:
        """As `varve status --json` prints it, less what only the daemon knows."""
        return dict(json.loads(_native.status(self._handle)))

    def backup(self, destination: Path) -> None:
        """Copies this generation to a new index, in a directory that is absent or empty."""
        _native.backup(self._handle, os.fsencode(checked_path(destination)))

    def __repr__(self) -> str:
        return f"<varve.Snapshot of generation {self.generation}>"


class Reader(_Source):
    """An open index. Each call sees the newest generation.

    Threads may share it, and it goes on working in a forked child. `name` stands beside its pins
    in `varve status`. With `follow`, a thread of the library maps each new generation as it comes,
    so that an idle reader keeps no old file on disk.
    """

    __slots__ = ("path",)

    def __init__(self, path: Path, *, name: str | None = None, follow: bool = False) -> None:
        self.path = checked_path(path)
        if name is not None and not name.isprintable():
            raise InvalidError(f"{name!r}: a reader's name must be printable")
        self._handle = _native.open_reader(os.fsencode(self.path), name, follow)

    def snapshot(self) -> Snapshot:
        """Pins the newest generation, for several calls that must agree."""
        return Snapshot(self)

    @property
    def generation(self) -> int:
        with self.snapshot() as snapshot:
            return snapshot.generation

    def get(self, key: Key) -> Document | None:
        """None if the document is absent or soft-deleted."""
        with self.snapshot() as snapshot:
            return snapshot.get(key)

    def documents(
        self, text: str | None = None, **selection: Unpack[Selection]
    ) -> Iterator[Document]:
        """Every document of one generation that matches, in no particular order."""
        with self.snapshot() as snapshot:
            return snapshot.documents(text, **selection)

    def schema(self) -> dict[str, Any]:
        with self.snapshot() as snapshot:
            return snapshot.schema()

    def wait(self, generation: int, *, timeout_ms: int | None = None) -> int:
        """Sleeps until `generation` or a later one is published, and returns the newest.

        After `timeout_ms` it raises TimedOutError.
        """
        if not 0 <= generation < 2**64:
            raise InvalidError(f"generation: {generation} is not from 0 to 2**64 - 1")
        if timeout_ms is not None and math.isnan(timeout_ms):
            raise InvalidError("timeout_ms: NaN is not a number of milliseconds")
        deadline = math.inf if timeout_ms is None else time.monotonic() + timeout_ms / 1000
        while True:
            left_ms = max(deadline - time.monotonic(), 0) * 1000
            if _native.wait(self._handle, generation, math.ceil(min(left_ms, _WAIT_SLICE_MS))):
                return self.generation
            if left_ms == 0:
                raise TimedOutError(
                    f"{self.path}: generation {generation} has not come within {timeout_ms} ms"
                )

    def trim(self) -> None:
        """Lets go of the snapshot and the memory that the reader keeps between calls."""
        _native.trim(self._handle)

    def __repr__(self) -> str:
        return f"<varve.Reader of {self.path!r}>"
