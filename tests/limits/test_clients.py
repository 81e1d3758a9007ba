"""A client that stalls, floods or never reads holds up the others no longer than the transaction
timeout, and costs the daemon no more memory as it goes on. The tests move the daemon's clock."""

import contextlib
import json
import os
import select
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gauges import IS_SANITIZED, LIMITS, MIB, memory_bytes

from served import wait_until_settled
from support import (
    BOOKS,
    DEADLINE_SECONDS,
    SCHEMA,
    Case,
    Connection,
    main,
    prose,
    upserts,
    wait_until,
)

TIMEOUT_SECONDS = LIMITS["MAX_IDLE_TRANSACTION_SECONDS"]
SEND_TIMEOUT_SECONDS = 10
SOCKETS = ("varve.sock", "search.sock")
# Their rejections fill a socket more often than a slow reader empties it within the timeout.
REJECTED = [{"upsert": {"id": "x", "year": "y" * 60}}] * LIMITS["MAX_CALL_OPERATIONS"]


def encoded(method: str, parameters: dict[str, Any], **flags: bool) -> bytes:
    call = {"method": f"io.varve.{method}", "parameters": parameters, **flags}
    return json.dumps(call).encode() + b"\0"


def is_closed(client: Connection) -> bool:
    events = select.poll()
    events.register(client.socket, select.POLLRDHUP)
    return bool(events.poll(0))


class Clocked(Case):
    def setUp(self) -> None:
        super().setUp()
        self.seconds_ahead = 0
        self.clock = self.file("clock", bytes(8))
        preload = [
            "env",
            f"LD_PRELOAD={os.environ['VARVE_CLOCK_LIBRARY']}",
            f"VARVE_CLOCK={self.clock}",
            f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
        ]
        self.daemon = self.start_daemon(under=preload)
        self.other = self.connect()
        self.other.call("Create", index="books", schema=SCHEMA)

    def let_pass(self, seconds: int) -> None:
        self.seconds_ahead += seconds
        with self.clock.open("r+b") as clock:
            clock.write(struct.pack("q", self.seconds_ahead))


class InATransaction(Clocked):
    def setUp(self) -> None:
        super().setUp()
        self.client = self.connect()

    def begin(self) -> None:
        self.client.call("Begin", index="books")
        self.client.call("Stage", operations=upserts(BOOKS[1:]))

    def assert_another_commits_in_time(
        self, step_seconds: int, meanwhile: Callable[[], object] = lambda: None
    ) -> None:
        self.assertEqual(self.other.call("Search", index="books")["reply"]["hits"], [])
        self.other.send("Apply", {"index": "books", "operations": upserts(BOOKS[:1])})
        # Once the time is up the client goes on, so that no shorter timeout can end its turn.
        for _ in range(TIMEOUT_SECONDS // step_seconds + 1 + DEADLINE_SECONDS):
            with contextlib.suppress(ConnectionError):
                meanwhile()
            is_due = self.seconds_ahead > TIMEOUT_SECONDS
            if select.select([self.other.socket], [], [], 1 if is_due else 0)[0]:
                break
            wait_until_settled(self.daemon, self.other)
            self.let_pass(0 if is_due else step_seconds)
        self.assertTrue(self.other.has_reply(), "it still waits")
        self.assertTrue(self.other.receive()["parameters"]["result"]["committed"])
        self.assert_holds(BOOKS[:1])

    def read_what_has_come(self) -> None:
        self.assertNotIn(b"\0", self.client.socket.recv(MIB)[-1:], "the reply was too short")

    def test_silence(self) -> None:
        self.begin()
        self.assert_another_commits_in_time(101)

    def test_silence_once_it_is_prepared(self) -> None:
        self.begin()
        self.client.call("Prepare")
        self.assert_another_commits_in_time(101)

    def test_a_call_that_comes_a_byte_at_a_time(self) -> None:
        self.begin()
        self.assert_another_commits_in_time(101, lambda: self.client.socket.sendall(b" "))

    def test_calls_that_have_no_part_in_it(self) -> None:
        self.begin()
        self.assert_another_commits_in_time(101, lambda: self.client.call("List"))

    def test_a_reply_that_is_read_slowly(self) -> None:
        self.begin()
        self.client.send("Stage", {"operations": REJECTED})
        wait_until(self.client.has_reply, "the reply has begun")
        self.assert_another_commits_in_time(SEND_TIMEOUT_SECONDS - 1, self.read_what_has_come)

    def test_the_last_reply_is_read_slowly(self) -> None:
        self.client.send("Apply", {"index": "books", "operations": REJECTED})
        wait_until(self.client.has_reply, "the reply has begun")
        self.assert_another_commits_in_time(SEND_TIMEOUT_SECONDS - 1, self.read_what_has_come)

    def test_one_that_keeps_working_has_no_limit(self) -> None:
        self.begin()
        for _ in range(3):
            self.let_pass(TIMEOUT_SECONDS - 100)
            # A new connection makes the event loop look at the clock.
            self.connect().call("List")
            self.client.call("Stage", operations=upserts(BOOKS[:1]))
        self.client.call("Commit")
        self.assert_holds(BOOKS)


class Outside(Clocked):
    def memory(self) -> int:
        """The sanitizer's allocator keeps what is freed."""
        return 0 if IS_SANITIZED else memory_bytes(self.daemon.pid, "RssAnon")

    def is_resting(self) -> bool:
        """Only the event loop polls. A thread that is awake shows 0, as all do on some kernels."""
        with contextlib.suppress(OSError):
            threads = Path(f"/proc/{self.daemon.pid}/task").glob("*/wchan")
            places = [thread.read_text() for thread in threads]
            return set(places) == {"0"} or sum("poll" in at or at == "0" for at in places) <= 1
        return False

    def assert_dropped_after(self, seconds: int, clients: list[Connection]) -> None:
        wait_until_settled(self.daemon, self.other)
        self.assertFalse(any(map(is_closed, clients)))
        self.let_pass(seconds + 1)
        wait_until(lambda: all(map(is_closed, clients)), "they are disconnected")

    def test_calls_whose_replies_are_never_read(self) -> None:
        self.other.apply(upserts([{"id": "large", "blob": "x" * 50_000}]))
        calls = encoded("Get", {"index": "books", "keys": ["large"]}) * 1000
        before = self.memory()
        clients = [self.connect(name=name) for name in SOCKETS]
        for client in clients:
            client.socket.setblocking(False)
            # The replies to one round would take 50 MB.
            for _ in range(100):
                with contextlib.suppress(BlockingIOError):
                    client.socket.sendall(calls)
            wait_until(client.has_reply, "the replies have begun")
        self.other.apply(upserts(BOOKS))
        wait_until_settled(self.daemon, self.other)
        self.assertLess(self.memory(), before + 16 * MIB)
        self.assert_dropped_after(SEND_TIMEOUT_SECONDS, clients)

    def test_an_export_that_is_never_read_gives_up_its_pin(self) -> None:
        self.other.apply(upserts(prose(range(3000))))
        client = self.connect(name="search.sock")
        client.send("Export", {"index": "books"}, more=True)
        wait_until(client.has_reply, "the export has begun")
        self.other.apply(upserts(BOOKS))
        self.assertEqual(len(self.status()["pins"]), 1)
        self.assert_dropped_after(SEND_TIMEOUT_SECONDS, [client])
        self.assertEqual(self.status()["pins"], [])

    def test_a_call_that_is_never_finished(self) -> None:
        clients = [self.connect(name=name) for name in SOCKETS]
        for client in clients:
            client.socket.sendall(b" " * (MIB // 2))
            wait_until_settled(self.daemon, client)
        self.other.apply(upserts(BOOKS))
        wait_until(self.is_resting, "no worker waits for a next call")
        self.assert_dropped_after(TIMEOUT_SECONDS, clients)
        self.other.call("List")

    def test_floods_of_calls_and_of_connections(self) -> None:
        client = self.connect(name="search.sock")

        def flood(numbers: range) -> int:
            for number in numbers:
                # A call of 4 KiB that names something new, so that whatever is kept of it shows.
                name = str(number).ljust(200, "x")
                parameters = {"index": name if number % 2 else "books", "keys": [name] * 20}
                call = encoded("Get", parameters, oneway=True)
                client.socket.sendall(call)
                if number % 10 == 0:
                    with contextlib.closing(Connection(self.root)) as brief:
                        brief.socket.sendall(call[:-1])
                if number % 500 == 0:
                    self.other.apply([{"delete": "absent"}])
            client.call("List")
            return self.memory()

        def descriptors() -> int:
            return len(os.listdir(f"/proc/{self.daemon.pid}/fd"))

        self.other.apply(upserts(BOOKS))
        client.call("Get", index="books", keys=[])
        idle = descriptors()
        before = flood(range(500))
        after = flood(range(500, 1000 if IS_SANITIZED else 5000))
        self.assertLess(after, before + 8 * MIB)
        wait_until(lambda: descriptors() <= idle, "the connections are closed")


if __name__ == "__main__":
    main()
