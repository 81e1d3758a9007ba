"""The daemon under a service manager: passed sockets, readiness and the watchdog."""

import os
import select
import shutil
import signal
import socket
import time

from gates import GATED_FLAGS, Gates
from support import (
    BOOKS,
    DEADLINE_SECONDS,
    VARVE,
    VARVED,
    Case,
    keys_of,
    main,
    prose,
    upserts,
    wait_until,
)

ACTIVATE = shutil.which("systemd-socket-activate")


class Managed(Case):
    def setUp(self):
        super().setUp()
        self.create(BOOKS)
        (self.root / "managed").touch()
        self.notices = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self.notices.bind(str(self.scratch / "notify"))
        self.notices.settimeout(DEADLINE_SECONDS)
        self.notifying = ["env", f"NOTIFY_SOCKET={self.scratch}/notify"]

    def has_notice(self):
        return select.select([self.notices], [], [], 0)[0]

    def notices_until(self, name):
        """Each notice as a dictionary, as far as the first that has the name."""
        notices = []
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not notices or name not in notices[-1]:
            self.assertLess(time.monotonic(), deadline, f"no notice has {name}")
            lines = self.notices.recv(4096).decode().splitlines()
            notices.append(dict(line.split("=", 1) for line in lines))
        return notices

    def listen(self, address, kind=socket.SOCK_STREAM):
        listener = self.enterContext(socket.socket(socket.AF_UNIX, kind))
        listener.bind(str(address))
        listener.listen()
        return listener

    def start_with(self, listener):
        """As systemd does, the test keeps the socket open while daemons come and go."""
        script = f'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&{listener.fileno()}'
        words = ["bash", "-c", script, "-", *self.notifying, VARVED]
        return self.start([*words, "--root", self.root], pass_fds=[listener.fileno()])


class Activation(Managed):
    def activate(self, paths, *flags):
        if not ACTIVATE:
            self.skipTest("systemd-socket-activate is missing")
        listens = [f"--listen={path}" for path in paths]
        daemon = self.start(
            [ACTIVATE, *listens, *flags, *self.notifying, VARVED, "--root", self.root]
        )
        wait_until(lambda: daemon.messages().count("Listening") == len(paths), "it listens")
        return daemon

    def test_the_first_call_starts_it_and_its_sockets_outlive_it(self):
        paths = [self.root / "varve.sock", self.root / "search.sock"]
        daemon = self.activate(paths)
        inodes = [path.stat().st_ino for path in paths]
        self.delete(["a"])
        self.notices_until("READY")
        self.assertEqual(self.status()["daemon"]["pid"], daemon.pid)
        searcher = self.connect(name="search.sock")
        self.assertEqual(keys_of(searcher.call("Search", index="books")["reply"]), ["b", "c"])
        with self.refused("io.varve.Denied"):
            searcher.call("Drop", index="books")
        self.stop(daemon)
        self.assertEqual(self.notices_until("STOPPING")[-1]["STATUS"], "Stopping")
        self.assertEqual([path.stat().st_ino for path in paths], inodes)

    def test_a_socket_named_search_only_reads_and_the_daemon_makes_none_itself(self):
        daemon = self.activate([self.scratch / "a", self.scratch / "b"], "--fdname=admin:search")
        with self.refused("io.varve.Denied"):
            self.connect(self.scratch, "b").call("Drop", index="books")
        self.connect(self.scratch, "a").call("Drop", index="books")
        self.assertCountEqual(os.listdir(self.root), ["managed", ".varved.lock"])
        self.stop(daemon)

    def test_only_a_stream_socket_that_permissions_guard_is_taken(self):
        for listener in (
            self.listen(self.scratch / "packets", socket.SOCK_SEQPACKET),
            self.listen(f"\0{self.scratch}/abstract"),
        ):
            daemon = self.start_with(listener)
            wait_until(lambda: daemon.messages() or self.has_notice(), "it refuses")  # noqa: B023
            self.assertIn("use ListenStream= with a path", daemon.messages())
            self.assertEqual(daemon.wait(), 1)

    def test_a_restart_disturbs_no_reader_and_loses_no_call(self):
        listener = self.listen(self.root / "varve.sock")
        daemon = self.start_with(listener)
        self.upsert(prose(range(1000)))
        pinned, newest = self.start_searcher("--same-snapshot"), self.start_searcher()
        before = pinned.ask(text="every w7")["hits"]
        for seed, end in enumerate((self.stop, lambda process: process.kill()), 1):
            end(daemon)
            self.assertEqual(newest.ask(count=True)["total"], 1004 - seed)
            early = self.connect()
            early.send("Apply", {"index": "books", "operations": [{"delete": "ab"[seed - 1]}]})
            daemon = self.start_with(listener)
            self.assertTrue(early.receive()["parameters"]["result"]["committed"])
            self.rewrite_everything(seed)
            self.assertEqual(newest.ask(count=True)["total"], 1003 - seed)
            self.assertEqual(pinned.ask(text="every w7")["hits"], before)
        (pin,) = (pin for pin in self.status()["pins"] if pin["pid"] == pinned.pid)
        self.assertGreater(pin["held_bytes"], 0)
        self.stop(daemon)

    def test_a_daemon_started_by_hand_leaves_the_service_its_socket(self):
        self.listen(self.root / "varve.sock")
        inode = (self.root / "varve.sock").stat().st_ino
        done = self.run_program([VARVED, "--root", self.root], status=1)
        self.assertIn("stop varved.socket first", done.stderr)
        self.assertEqual((self.root / "varve.sock").stat().st_ino, inode)

    def test_no_private_daemon_starts_beside_a_stopped_service(self):
        self.listen(self.root / "varve.sock").close()
        self.fails("delete", "a", saying="service for this root is down")
        done = self.run_program([VARVED, "--root", self.root, "--private", "books"], status=1)
        self.assertIn("no private daemon starts", done.stderr)
        (self.scratch / "alias").symlink_to(self.index)
        done = self.run_program([VARVE, "delete", self.scratch / "alias", "a"], status=1)
        self.assertIn("service for this root is down", done.stderr)
        self.assert_holds(BOOKS)


class Notices(Managed):
    def setUp(self):
        super().setUp()
        self.gates = Gates(self.scratch)

    def start_watched(self, *flags):
        watched = [*self.notifying, "WATCHDOG_USEC=60000", *self.gates.prefix]
        return self.start_daemon(*GATED_FLAGS, *flags, under=watched)

    def test_ready_comes_only_after_recovery(self):
        crashed = self.start_daemon()
        self.delete(["a"])
        crashed.kill()
        with self.gates.closed("sync") as await_arrival:
            daemon = self.start_watched()
            await_arrival()
            notices = self.notices_until("EXTEND_TIMEOUT_USEC")
            # The second comes a second later, since time is asked for again and again.
            notices += self.notices_until("EXTEND_TIMEOUT_USEC")
            self.assertEqual(notices[-1]["STATUS"], "Recovering indexes: 0 of 1 done")
            self.assertFalse(any("READY" in notice for notice in notices))
        self.assertIn("Serving", self.notices_until("READY")[-1]["STATUS"])
        self.finish(daemon)

    def test_the_watchdog_is_fed_while_a_sync_is_stalled(self):
        daemon = self.start_watched()
        self.notices_until("READY")
        writer = self.connect()
        with self.gates.closed("sync") as await_arrival:
            writer.send("Apply", {"index": "books", "operations": upserts(BOOKS)})
            await_arrival()
            while self.has_notice():
                self.notices.recv(4096)
            for _ in range(3):
                self.notices_until("WATCHDOG")
            self.assertFalse(writer.has_reply())
        self.assertTrue(writer.receive()["parameters"]["result"]["committed"])
        self.finish(daemon)

    def test_a_reload_is_announced_and_ends_in_readiness_even_if_it_fails(self):
        path = self.file("varved.conf", "")
        daemon = self.start_watched("--config", path)
        self.notices_until("READY")
        for content, saying in (("", "reloaded"), ("wrong", "the old settings stay")):
            path.write_text(content)
            before_us = time.monotonic_ns() // 1000
            daemon.child.send_signal(signal.SIGHUP)
            notice = self.notices_until("RELOADING")[-1]
            self.assertGreaterEqual(int(notice["MONOTONIC_USEC"]), before_us)
            self.notices_until("READY")
            self.assertIn(saying, daemon.messages())
        self.finish(daemon)

    def test_the_status_line_follows_the_work(self):
        daemon = self.start_watched()
        self.notices_until("READY")
        self.connect().call("Begin", index="books")
        wanted = "Serving; open indexes: 1, connections: 1, background jobs: 0"
        wait_until(lambda: self.notices_until("STATUS")[-1]["STATUS"] == wanted, "it says so")
        self.finish(daemon)

    def finish(self, daemon):
        """The notices must be read, or the daemon waits for room to send the last."""
        daemon.child.send_signal(signal.SIGTERM)
        self.notices_until("STOPPING")
        self.assertEqual(daemon.wait(), 0)


if __name__ == "__main__":
    main()
