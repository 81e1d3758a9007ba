"""Writing to an index, and administering it, through its daemon."""

import contextlib
import os
import threading
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, TypedDict, Unpack

from varve import _native, errors
from varve._link import Link, Reply, Stakes
from varve._mutations import Mutations, items_of
from varve._session import OPERANDS, Operation, Session
from varve._values import Path, checked_path
from varve.outcomes import CommitResult, DocumentMutationResult, Loss, RepairReport

Status = dict[str, Any]


class TransactionOptions(TypedDict, total=False):
    #: Commit the good operations, even if others were rejected.
    skip_bad: bool
    #: Also delete every document that no operation names.
    prune: bool
    #: Columns whose present values an upsert leaves as they are.
    keep: Sequence[str]
    #: A name and a number to store with the commit, which is skipped if it has that number already.
    checkpoint: tuple[str, int]


def _parameters(options: TransactionOptions) -> dict[str, Any]:
    if unknown := options.keys() - TransactionOptions.__optional_keys__:
        raise TypeError(f"{min(unknown)!r} is not an option of a transaction")
    match options.get("checkpoint"):
        case None:
            return dict(options)
        case (name, value):
            return {**options, "checkpoint": {"name": name, "value": value}}
    raise errors.InvalidError('checkpoint: expected a name and a number, as in ("orders", 7)')


def _operation(item: object) -> Operation:
    if isinstance(item, Mapping) and len(item) == 1 and item.keys() <= OPERANDS.keys():
        return next(iter(item.items()))
    raise errors.InvalidError(f"an operation is a dict with one of {', '.join(OPERANDS)}")


class Transaction(Mutations):
    """What `with writer.transaction()` gives. After the block, `result` describes the commit."""

    result: CommitResult

    def __init__(self, writer: "Writer", session: Session) -> None:
        self._writer = writer
        self._session = session

    @contextlib.contextmanager
    def _turn(self) -> Iterator[Session]:
        with self._writer._turn():
            if self._writer._session is not self._session:
                raise errors.closed_error("transaction")
            yield self._session

    def _stage(self, operations: Iterable[Operation]) -> DocumentMutationResult:
        with self._turn() as session:
            return session.stage(operations)

    def prepare(self) -> None:
        """Does all that can fail in the commit but its last write and sync, and shows nothing."""
        with self._turn() as session:
            session.prepare()


class Writer(Mutations):
    """Writes to one index, which need not exist yet.

    It uses `varve.sock` beside the index. If no daemon answers there it starts a private one,
    which holds the index from the first write until the writer is closed, unless `private_daemon`
    is false. `lock_timeout_ms` bounds the wait for another daemon to let go of the index.
    """

    def __init__(
        self,
        path: Path,
        *,
        private_daemon: bool = True,
        daemon_path: Path | None = None,
        lock_timeout_ms: int | None = None,
    ) -> None:
        self._link = Link(path, private_daemon, daemon_path, lock_timeout_ms)
        self.path = self._link.path
        self._session: Session | None = None
        # The thread whose `with` block has the open transaction.
        self._owner: int | None = None
        self._lock = threading.RLock()
        self._is_in_call = False
        _writers.add(self)

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            if self._link.is_closed:
                raise errors.closed_error("writer")
            if self._is_in_call:
                raise errors.InvalidError("a writer cannot be used from within one of its calls")
            try:
                self._is_in_call = True
                yield
            finally:
                self._is_in_call = False

    def _refuse_transaction(self) -> None:
        if self._session:
            raise errors.InvalidError(f"{self.path}: commit or abort the open transaction first")

    def _stage(self, operations: Iterable[Operation]) -> DocumentMutationResult:
        with self._turn():
            if not self._session:
                # Kept only once it has begun, since until then a failure loses nothing.
                session = Session(self._link, {"skip_bad": True})
                session.begin()
                self._session = session
            return self._session.stage(operations)

    def _end_transaction(self) -> Session | None:
        if self._owner is not None:
            raise errors.InvalidError("the end of its `with` block commits or aborts a transaction")
        session, self._session = self._session, None
        return session

    def commit(self) -> CommitResult:
        """Publishes the accepted operations, and returns once they are durable and visible."""
        with self._turn():
            session = self._end_transaction()
            return session.commit() if session else Session(self._link, {}).apply([])

    def abort(self) -> None:
        """Discards every operation since the last commit."""
        with self._turn():
            if session := self._end_transaction():
                session.abort()

    @contextlib.contextmanager
    def transaction(self, **options: Unpack[TransactionOptions]) -> Iterator[Transaction]:
        """Commits at the end of the block, or aborts if that raises.

        If any operation was rejected, then without `skip_bad` nothing is committed, and the end of
        the block raises RejectedError. Other threads' calls on this writer wait for the block.
        """
        session = Session(self._link, _parameters(options))
        with self._lock:
            with self._turn():
                self._refuse_transaction()
                session.begin()
                self._session, self._owner = session, threading.get_ident()
            transaction = Transaction(self, session)
            try:
                yield transaction
            except BaseException:
                session.abort()
                raise
            else:
                transaction.result = session.commit()
            finally:
                self._session = self._owner = None

    def apply(
        self, operations: Iterable[Mapping[str, Any]], **options: Unpack[TransactionOptions]
    ) -> CommitResult:
        """Commits operations such as {"upsert": document} or {"delete": key} in one round trip.

        Small calls from many writers share one sync.
        """
        session = Session(self._link, _parameters(options))
        with self._turn():
            self._refuse_transaction()
            return session.apply(map(_operation, items_of(operations)))

    def _call(self, method: str, stakes: Stakes, **parameters: object) -> Reply:
        encoded = _native.encode({"index": self._link.name, **parameters}, method.lower())
        with self._turn():
            self._refuse_transaction()
            return self._link.call(method, encoded, stakes)

    def create(self, schema: Mapping[str, Any], *, exist_ok: bool = False) -> None:
        """Makes the index. With `exist_ok`, one that is there is left as it is."""
        try:
            self._call("Create", Stakes.MAY_CREATE, schema=schema)
        except errors.ExistsError:
            if not exist_ok:
                raise

    def add_fields(self, fields: Mapping[str, Any]) -> None:
        """Older documents are not indexed for the new fields until they are upserted again."""
        self._call("AddFields", Stakes.MAY_COMMIT, schema={"fields": fields})

    def drop(self) -> None:
        self._call("Drop", Stakes.MAY_COMMIT)

    def status(self) -> Status:
        """As `varve status --json` prints it."""
        return dict(self._call("Status", Stakes.ONLY_READS)["status"])

    def _maintain(self, method: str, **parameters: object) -> Status:
        return dict(self._call(method, Stakes.CHANGES_NOTHING, **parameters)["status"])

    def merge(self, *, compact: bool = False) -> Status:
        """Merges to one segment, keeping dead rows unless `compact`."""
        return self._maintain("Merge", compact=compact)

    def compact(self, *, segment: str | None = None, memory_budget_mb: int | None = None) -> Status:
        """Drops dead rows from one segment, or from each separately."""
        return self._maintain("Compact", segment=segment, memory_budget_mb=memory_budget_mb)

    def purge(self, *, timeout_ms: int | None = None) -> Status:
        """Returns once no file of the index holds a document that was deleted or replaced."""
        return self._maintain("Purge", timeout_ms=timeout_ms)

    def train(self, field: str) -> Status:
        """Trains a vector field's model afresh, and encodes every segment with it."""
        return self._maintain("Train", field=field)

    def reorder(self, field: str | None = None, *, budget_ms: int | None = None) -> Status:
        """Reorders one field, or all that have `reorder`.

        With `budget_ms`, a segment's pass ends after that time, and the next call resumes it.
        """
        return self._maintain("Reorder", field=field, budget_ms=budget_ms)

    def pause(self) -> Status:
        """Stops background work until resume(), across restarts too."""
        return dict(self._call("Pause", Stakes.MAY_COMMIT)["status"])

    def resume(self) -> Status:
        return dict(self._call("Resume", Stakes.MAY_COMMIT)["status"])

    def cancel(self, job: int | None = None) -> list[int]:
        """Cancels the job that has this `id` in the status, or all, and returns their IDs.

        It takes no turn, so it can stop another thread's call. It needs a public daemon.
        """
        encoded = _native.encode({"index": self._link.name, "job": job}, "cancel")
        return list(self._link.call_aside("Cancel", encoded)["cancelled"])

    def backup(self, destination: Path) -> int:
        """Has the daemon copy the newest generation to a new index, and returns its number."""
        absolute = os.path.abspath(checked_path(destination))
        return int(self._call("Backup", Stakes.CHANGES_NOTHING, destination=absolute)["generation"])

    def verify(self) -> list[str]:
        """Checks every checksum and invariant. Each problem names a damaged file."""
        return list(self._call("Verify", Stakes.CHANGES_NOTHING)["problems"])

    def repair(self) -> RepairReport:
        """Sets damaged segments aside, with the documents in them."""
        report = self._call("Repair", Stakes.MAY_COMMIT)["repair"]
        lost = [
            Loss(each["segment"], each["documents"], each["error"], each.get("keys_file"))
            for each in report["lost"]
        ]
        return RepairReport(report["generation"], report["problems"], lost, report["set_aside"])

    def close(self) -> None:
        """Aborts any open transaction, and waits for a private daemon to finish its maintenance.

        A call that another thread is making fails.
        """
        self._close(warns=True)

    def _close(self, warns: bool) -> None:
        self._link.is_closed = True
        self._link.hang_up()
        with self._lock:
            session, self._session = self._session, None
            self._link.disconnect()
            self._link.await_private_daemon()
        if warns and session and session.pending_count:
            message = f"{self.path}: closed without a commit, which discards the staged operations"
            warnings.warn(message, RuntimeWarning, stacklevel=3)

    def _leave_to_parent(self) -> None:
        self._link.leave_to_parent()
        self._lock = threading.RLock()
        self._is_in_call = False
        # No other thread is here to reach the end of its block.
        if self._owner != threading.get_ident():
            self._owner = None
        if self._session:
            self._session.lose(errors.ForkedError(f"{self.path}: it was begun before a fork"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        self._close(warns=kind is None)

    def __repr__(self) -> str:
        return f"<varve.Writer of {self.path!r}>"


_writers: weakref.WeakSet[Writer] = weakref.WeakSet()


def _after_fork() -> None:
    for writer in _writers:
        writer._leave_to_parent()


os.register_at_fork(after_in_child=_after_fork)
