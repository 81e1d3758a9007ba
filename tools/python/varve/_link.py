"""A writer's way to its index's daemon: the public socket, or else a private daemon.

It speaks Varlink itself, since libvarve-client reports rejections only at the commit, and sleeps
through Ctrl-C. It finds a daemon by the same rules.
"""

import contextlib
import enum
import json
import logging
import os
import socket
import subprocess
import time
from typing import Any

from varve import errors
from varve._values import Path, checked_path

_BUNDLED_DAEMON = os.path.join(os.path.dirname(os.path.abspath(__file__)), "varved")
_SOCKET_PATH_BYTES = 107
_READ_BYTES = 1 << 16
_FIRST_PAUSE_SECONDS = 0.001
_LONGEST_PAUSE_SECONDS = 0.05
# A wait shorter than this is not worth a message.
_QUIET_WAIT_SECONDS = 0.5

_log = logging.getLogger("varve")

Reply = dict[str, Any]


class Stakes(enum.Enum):
    """What a connection that closes before the reply means for a call."""

    # Only this may go to search.sock.
    ONLY_READS = enum.auto()
    CHANGES_NOTHING = enum.auto()
    MAY_COMMIT = enum.auto()
    # Only this may go to an index that does not exist.
    MAY_CREATE = enum.auto()

    @property
    def are_high(self) -> bool:
        return self in (Stakes.MAY_COMMIT, Stakes.MAY_CREATE)


def _connect(root: str, name: str) -> socket.socket:
    with contextlib.ExitStack() as on_failure, contextlib.ExitStack() as afterwards:
        address = os.path.join(root, name)
        if len(os.fsencode(address)) > _SOCKET_PATH_BYTES:
            directory = os.open(root, os.O_PATH | os.O_DIRECTORY)
            afterwards.callback(os.close, directory)
            address = f"/proc/self/fd/{directory}/{name}"
        connection = on_failure.enter_context(socket.socket(socket.AF_UNIX))
        # The program may have set a default timeout for its own sockets.
        connection.settimeout(None)
        connection.connect(address)
        on_failure.pop_all()
        return connection


def _has_ended(connection: socket.socket) -> bool:
    """Between calls a daemon has nothing to say, so anything to read is the end."""
    try:
        connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


class Link:
    def __init__(
        self,
        path: Path,
        private_daemon: bool,
        daemon_path: Path | None,
        lock_timeout_ms: int | None,
    ) -> None:
        self.path = checked_path(path)
        # An index behind a symbolic link is served by the daemon of the root that it lies in.
        self._root, self.name = os.path.split(os.path.realpath(self.path))
        if not self.name or self.name.startswith("."):
            raise errors.InvalidError(f"{self.path!r}: an index's name has no leading dot")
        self._may_spawn = private_daemon
        self._program = checked_path(daemon_path or _BUNDLED_DAEMON)
        self._lock_timeout_ms = lock_timeout_ms
        self._socket: socket.socket | None = None
        self._daemon: subprocess.Popen[bytes] | None = None
        self.is_closed = False

    def _try_public(self, name: str) -> socket.socket | None:
        try:
            return _connect(self._root, name)
        except (FileNotFoundError, ConnectionRefusedError, NotADirectoryError):
            return None
        except OSError as error:
            is_denied = isinstance(error, PermissionError)
            kind = errors.DeniedError if is_denied else errors.UnavailableError
            remedy = "; writing needs membership of the socket's group" * is_denied
            raise kind(f"{self._root}/{name}: cannot connect: {error.strerror}{remedy}") from None

    def _spawn(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        ours.settimeout(None)
        theirs.settimeout(None)
        try:
            # In a group of its own, so that a Ctrl-C that the program survives does not stop it.
            self._daemon = subprocess.Popen(
                [self._program, "--root", self._root, "--private", self.name],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            ours.close()
            raise errors.UnavailableError(
                f"{self.path}: no daemon answers, and {self._program} cannot be started:"
                f" {error.strerror}"
            ) from None
        finally:
            theirs.close()
        return ours

    def _find_daemon(self, stakes: Stakes) -> socket.socket:
        try:
            connection = self._try_public("varve.sock")
        except errors.DeniedError:
            connection = self._try_public("search.sock") if stakes is Stakes.ONLY_READS else None
            if not connection:
                raise
        if connection:
            return connection
        if os.path.exists(os.path.join(self._root, "managed")):
            raise errors.UnavailableError(
                f"{self._root}: the varved service for this root is down; start it, as with"
                " `sudo systemctl start varved`"
            )
        if not self._may_spawn:
            raise errors.UnavailableError(f"{self._root}/varve.sock: no daemon answers")
        is_there = os.path.exists(os.path.join(self._root, self.name))
        if stakes is not Stakes.MAY_CREATE and not is_there:
            raise errors.NotFoundError(f"{self.path}: no such index; Writer.create makes one")
        return self._spawn()

    def hang_up(self) -> None:
        """Ends any transaction, and wakes a thread that waits for a reply. Any thread may call."""
        if connection := self._socket:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def disconnect(self) -> None:
        self.hang_up()
        if self._socket:
            self._socket.close()
        self._socket = None

    def await_private_daemon(self) -> None:
        """Once it has been disconnected, it finishes the maintenance that is due, and exits."""
        if self._daemon:
            self._daemon.wait()
        self._daemon = None

    def leave_to_parent(self) -> None:
        """In a forked child. A copy of the socket would keep a dead parent's transaction open."""
        if self._socket:
            self._socket.close()
        if self._daemon:
            # Finding that it is no child of this process, Popen stops watching it.
            self._daemon.poll()
        self._socket = self._daemon = None

    def _lose_connection(self, stakes: Stakes) -> errors.VarveError:
        self.disconnect()
        cause = "the writer was closed" if self.is_closed else "the daemon closed the connection"
        if stakes.are_high:
            return errors.UnknownOutcomeError(
                f"{self.path}: {cause}; the change either happened wholly or not at all"
            )
        kind = errors.ClosedError if self.is_closed else errors.UnavailableError
        return kind(f"{self.path}: {cause}; nothing was committed")

    def send(self, method: str, parameters: bytes) -> None:
        """A call whose last byte was not sent has no effect."""
        if not self._socket or self.is_closed:
            raise self._lose_connection(Stakes.CHANGES_NOTHING)
        message = b'{"method":"io.varve.%b","parameters":%b}\0' % (method.encode(), parameters)
        try:
            self._socket.sendall(message, socket.MSG_NOSIGNAL)
        except ConnectionError:
            raise self._lose_connection(Stakes.CHANGES_NOTHING) from None

    def _read_message(self) -> bytearray | None:
        message = bytearray()
        with contextlib.suppress(ConnectionError):
            while self._socket and (data := self._socket.recv(_READ_BYTES)):
                message += data
                if data.endswith(b"\0"):
                    return message[:-1]
        return None

    def receive(self, stakes: Stakes) -> Reply:
        message = self._read_message()
        if message is None:
            raise self._lose_connection(stakes)
        reply = json.loads(message)
        parameters: Reply = reply.get("parameters", {})
        if name := reply.get("error"):
            raise errors.error_of_name(name, parameters.get("message", f"{name}: {parameters}"))
        return parameters

    def exchange(self, method: str, parameters: bytes, stakes: Stakes) -> Reply:
        """A call on the present connection."""
        try:
            self.send(method, parameters)
            return self.receive(stakes)
        except errors.VarveError:
            raise
        except BaseException as interruption:
            # The reply may still come, and must not be taken for that of the next call.
            self.disconnect()
            if stakes.are_high:
                interruption.add_note(
                    f"{self.path}: the outcome is unknown: the change either happened wholly or"
                    " not at all"
                )
            raise

    def _call_once(self, method: str, parameters: bytes, stakes: Stakes) -> Reply:
        if self.is_closed:
            raise errors.closed_error("writer")
        if not self._socket or _has_ended(self._socket):
            self.disconnect()
            self.await_private_daemon()
            self._socket = self._find_daemon(stakes)
        return self.exchange(method, parameters, stakes)

    def call(self, method: str, parameters: bytes, stakes: Stakes) -> Reply:
        """A call outside a transaction. It connects if need be, and waits while another daemon has
        the index; Busy means that the call was not even begun."""
        started = time.monotonic()
        pause = _FIRST_PAUSE_SECONDS
        has_said = False
        while True:
            try:
                return self._call_once(method, parameters, stakes)
            except errors.BusyError:
                waited = time.monotonic() - started
                if self._lock_timeout_ms is not None and waited * 1000 >= self._lock_timeout_ms:
                    raise
            if waited >= _QUIET_WAIT_SECONDS and not has_said:
                _log.warning("%r: waiting for another writer's daemon to let go of it", self.path)
                has_said = True
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            # The holder may be a public daemon that has started meanwhile.
            if self._daemon and (public := self._try_public("varve.sock")):
                self.disconnect()
                self._socket = public
                self.await_private_daemon()

    def call_aside(self, method: str, parameters: bytes) -> Reply:
        """A call to the public daemon on a connection of its own. Any thread may call."""
        if self.is_closed:
            raise errors.closed_error("writer")
        path = os.path.join(self._root, self.name)
        aside = Link(path, private_daemon=False, daemon_path=None, lock_timeout_ms=0)
        try:
            return aside.call(method, parameters, Stakes.CHANGES_NOTHING)
        finally:
            aside.disconnect()
