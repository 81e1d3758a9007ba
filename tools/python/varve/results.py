"""A search's answer. Keys and scores are ready at once; all else is decoded when it is read."""

import html
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, overload

from varve import _native
from varve._near import Views
from varve._values import Document

# Unlike json.loads, it does not look for white space around the value.
_decode = json.JSONDecoder().raw_decode


@dataclass(frozen=True, slots=True)
class Highlight:
    """The matches in one value of a text field. Positions count UTF-8 bytes of the whole value."""

    field: str
    ordinal: int
    ranges: list[tuple[int, int]]
    snippet: str
    snippet_start: int
    value_bytes: int

    def pieces(self) -> list[tuple[str, bool]]:
        """The snippet as plain text, cut into runs, each with whether it matched."""
        data = self.snippet.encode()
        runs = []
        done = 0
        for bounds in self.ranges:
            start, end = (max(bound - self.snippet_start, 0) for bound in bounds)
            runs += [(data[done:start], False), (data[start:end], True)]
            done = end
        runs.append((data[done:], False))
        return [(run.decode(), matched) for run, matched in runs if run]

    def html(self) -> str:
        """The snippet, escaped, with <mark> around each match and an ellipsis where it was cut."""
        marked = "".join(
            f"<mark>{html.escape(run)}</mark>" if matched else html.escape(run)
            for run, matched in self.pieces()
        )
        end = self.snippet_start + len(self.snippet.encode())
        return "…" * (self.snippet_start > 0) + marked + "…" * (end < self.value_bytes)


@dataclass(frozen=True, slots=True)
class Chunk:
    field: str
    ordinal: int
    score: float


@dataclass(frozen=True, slots=True)
class Branch:
    """How a fused hit did in the text, or in one `near`."""

    kind: Literal["text", "near"]
    #: From 1.
    rank: int
    score: float
    chunks: list[Chunk]
    #: Its place in the request's `near`.
    near: int | None = None
    field: str | None = None


@dataclass(frozen=True, slots=True)
class Pruning:
    """How many blocks of a sparse field a search could have scored, and how many it did not."""

    field: str
    blocks: int
    skipped: int


@dataclass(frozen=True, slots=True)
class FacetValue:
    value: Any
    count: int


@dataclass(frozen=True, slots=True)
class Stats:
    count: int
    min: Any
    max: Any
    sum: int | float | None


class Answer:
    """The library's results, which the hits share. It does not refer to them, so as to make no
    cycle, and holds no snapshot."""

    __slots__ = ("decoded", "handle")
    decoded: dict[str, Any]
    handle: _native.Handle

    def reply(self) -> dict[str, Any]:
        if not hasattr(self, "decoded"):
            self.decoded = _decode(_native.reply(self.handle))[0]
        return self.decoded

    def __reduce__(self) -> NoReturn:
        raise TypeError("results and hits cannot be pickled or copied; use Results.to_dict()")


def _highlight(member: dict[str, Any]) -> Highlight:
    fields: dict[str, Any] = {**member, "ranges": [tuple(pair) for pair in member["ranges"]]}
    return Highlight(**fields)


def _branch(member: dict[str, Any]) -> Branch:
    chunks = [Chunk(**each) for each in member.get("chunks", ())]
    fields: dict[str, Any] = {**member, "chunks": chunks}
    return Branch(**fields)


class Hit:
    """One document that matched."""

    # The extension fills these in.
    __slots__ = ("_answer", "_doc", "_place", "key", "score")
    key: str
    score: float
    _answer: Answer
    _place: int
    _doc: Document | None

    @property
    def doc(self) -> Document:
        if self._doc is None:
            self._doc = _decode(_native.document(self._answer.handle, self._place))[0]
        return self._doc

    @property
    def json(self) -> str:
        """The document as JSON, for passing on without decoding it."""
        return _native.document(self._answer.handle, self._place)

    @property
    def highlights(self) -> list[Highlight]:
        """Empty unless the request had `highlight`."""
        return [_highlight(each) for each in self._listed("highlights")]

    @property
    def chunks(self) -> list[Chunk]:
        """The chunks that matched, best first."""
        return [Chunk(**each) for each in self._listed("chunks")]

    @property
    def branches(self) -> list[Branch]:
        """Those that had it among their candidates, the text first. Empty without a fusion."""
        return [_branch(each) for each in self._listed("branches")]

    def _listed(self, name: str) -> list[dict[str, Any]]:
        return list(self._answer.reply()["hits"][self._place].get(name, ()))

    def __repr__(self) -> str:
        return f"Hit(key={self.key!r}, score={self.score:.4g}, doc={self.doc!r})"


class Results(Sequence[Hit]):
    """The hits, in order. They are copies, and outlive the snapshot and the reader."""

    __slots__ = ("_answer", "generation", "hits", "total")
    hits: list[Hit]
    generation: int
    #: The number of matches, if the request had `count`.
    total: int | None

    def __init__(self, source: _native.Handle, request: object, vectors: Views) -> None:
        self._answer = answer = Answer()
        found = _native.search(source, request, vectors, Hit, answer)
        answer.handle, self.hits, self.generation, self.total = found

    @property
    def facets(self) -> dict[str, list[FacetValue]]:
        """For each field, its commonest values first."""
        facets = self._answer.reply().get("facets", {})
        return {field: [FacetValue(**each) for each in values] for field, values in facets.items()}

    @property
    def stats(self) -> dict[str, Stats]:
        stats = self._answer.reply().get("stats", {})
        return {field: Stats(**each) for field, each in stats.items()}

    @property
    def pruning(self) -> list[Pruning]:
        """One for each sparse `near`."""
        return [Pruning(**each) for each in self._answer.reply().get("pruning", ())]

    @property
    def notes(self) -> list[str]:
        """Why nothing was found, or the page is short, where that is known."""
        return list(self._answer.reply().get("notes", ()))

    @property
    def took_us(self) -> int:
        return int(self._answer.reply()["took_us"])

    def to_dict(self) -> dict[str, Any]:
        """The whole reply, as `varve search --json` prints it."""
        return dict(_decode(_native.reply(self._answer.handle))[0])

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    @overload
    def __getitem__(self, place: int) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> list[Hit]: ...
    def __getitem__(self, place: int | slice) -> Hit | list[Hit]:
        return self.hits[place]

    def __repr__(self) -> str:
        return f"Results(generation={self.generation}, total={self.total}, hits={self.hits!r})"
