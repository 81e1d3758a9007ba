"""Unprivileged users of one daemon: one writes, one may only search, and one may do neither."""

import contextlib
import fcntl
import grp
import os
import random
import shutil
import signal
import struct
import unittest

from support import (
    BOOKS,
    VARVE,
    VARVED,
    Case,
    VarlinkError,
    keys_of,
    main,
    prose,
    to_lines,
    wait_until,
)

# No account is needed for these. A refusal gives such a group by number, and the other by name.
SEARCH_GROUP = 64100
OTHER_GROUP = 64101
WRITE_GROUP = grp.getgrnam("backup")
SERVICE = {"user": 64110, "group": SEARCH_GROUP, "extra_groups": [WRITE_GROUP.gr_gid]}
WRITER = {"user": 64111, "group": 64111, "extra_groups": [SEARCH_GROUP, WRITE_GROUP.gr_gid]}
SEARCHER = {"user": 64112, "group": 64112, "extra_groups": [SEARCH_GROUP]}
OUTSIDER = {"user": 64113, "group": 64113, "extra_groups": []}
SLOT_BYTES = 512


@contextlib.contextmanager
def acting_as(who):
    groups = os.getgroups()
    os.setgroups(who["extra_groups"])
    os.setegid(who["group"])
    os.seteuid(who["user"])
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups(groups)


@unittest.skipUnless(os.geteuid() == 0, "only root can act as other users")
class Users(Case):
    def setUp(self):
        super().setUp()
        self.scratch.chmod(0o755)
        # The build folder may be closed to them.
        self.command = shutil.copy(VARVE, self.scratch)
        self.program = shutil.copy(VARVED, self.scratch)
        self.root.mkdir()
        self.root.chmod(0o751)
        os.chown(self.root, SERVICE["user"], SEARCH_GROUP)
        (self.root / "managed").touch()
        self.serve(SERVICE)
        self.create(BOOKS)

    def serve(self, who):
        words = [self.program, "--root", self.root, "--write-group", WRITE_GROUP.gr_name]
        daemon = self.daemon = self.start(words, umask=0o027, **who)
        wait_until((self.root / "varve.sock").exists, "the daemon listens")
        self.addCleanup(lambda: daemon.child.returncode is None and self.stop(daemon))

    def varve(self, verb, *arguments, who=WRITER, **options):
        return self.run_program([self.command, verb, self.index, *arguments], **who, **options)

    def connect_as(self, who, name="search.sock"):
        with acting_as(who):
            return self.connect(name=name)

    def open_as_searcher(self, path, flags):
        with acting_as(SEARCHER):
            descriptor = os.open(path, flags)
        self.addCleanup(os.close, descriptor)
        return descriptor

    def assert_unharmed(self):
        self.rewrite_everything(seed=1)
        self.assertEqual(self.json("status", who=SEARCHER)["daemon"]["pid"], self.daemon.pid)
        searcher = self.connect_as(SEARCHER)
        self.assertIn('varve_live_rows{index="books"} 1003', searcher.call("Metrics")["text"])
        searcher.send("Export", {"index": "books", "request": {"text": "winter"}}, more=True)
        self.assertEqual(searcher.receive()["parameters"]["documents"], BOOKS[1:2])
        self.assert_sound()

    def test_a_searcher_reads_and_is_told_which_group_writes(self):
        self.assertEqual(keys_of(self.json("search", "winter", who=SEARCHER)), ["b"])
        self.assertEqual(self.json("status", who=SEARCHER)["daemon"]["pid"], self.daemon.pid)
        lacking = f"the user {SEARCHER['user']} is not in the group {WRITE_GROUP.gr_name}"
        verbs = ["upsert", "update", "merge", "compact", "purge", "pause", "cancel", "drop"]
        for words in [*([verb] for verb in verbs), ["delete", "a"]]:
            with self.subTest(words):
                self.fails(*words, stdin=to_lines(BOOKS), who=SEARCHER, saying=lacking)
        with self.refused("io.varve.Denied") as caught:
            self.connect_as(SEARCHER).call("Drop", index="books")
        self.assertIn(f"group {WRITE_GROUP.gr_name}", caught.exception.parameters["message"])
        self.assert_holds(BOOKS)

    def test_an_outsider_is_told_which_group_is_lacking(self):
        lacking = f"is not in the group {SEARCH_GROUP}"
        for words in (["search"], ["get", "a"], ["export"], ["status"], ["watch"], ["verify"]):
            with self.subTest(words):
                self.fails(*words, who=OUTSIDER, saying=lacking)
        listing = self.run_program([self.command, "list", self.root], status=1, **OUTSIDER)
        self.assertIn(lacking, listing.stderr)
        self.fails("delete", "a", who=OUTSIDER, saying=f"not in the group {WRITE_GROUP.gr_name}")
        with self.assertRaises(PermissionError):
            self.connect_as(OUTSIDER)

    def test_a_searcher_can_change_no_file_but_pins_and_send_no_signal(self):
        self.upsert(prose(range(1000)))
        paths = [self.root, *self.root.iterdir(), *self.index.iterdir()]
        with acting_as(SEARCHER):
            writable = [path.name for path in paths if os.access(path, os.W_OK, effective_ids=True)]
        self.assertCountEqual(writable, ["search.sock", "pins"])
        words = ["sh", "-c", f"kill -{signal.SIGTERM.value} {self.daemon.pid}"]
        self.assertIn("not permitted", self.run_program(words, status=1, **SEARCHER).stderr)

    def test_with_the_service_down_a_searcher_still_searches_and_nobody_writes(self):
        self.stop(self.daemon)
        self.assertEqual(keys_of(self.json("search", "winter", who=SEARCHER)), ["b"])
        self.assertIsNone(self.json("status", who=SEARCHER)["io_backend"])
        for who in (WRITER, SEARCHER, OUTSIDER):
            self.fails("delete", "a", who=who, saying="service for this root is down")

    def test_where_no_service_runs_a_refusal_still_says_who_may_write(self):
        self.stop(self.daemon)
        (self.root / "managed").unlink()
        self.fails("delete", "a", who=WRITER, saying=f"only the user {SERVICE['user']} may change")
        self.fails("delete", "a", who=OUTSIDER, saying=f"is not in the group {SEARCH_GROUP}")

    def test_garbage_on_the_search_socket(self):
        generator = random.Random(1)
        call = b'{"method":"io.varve.Search","parameters":{"index":"books","request":{"query":"a*",'
        call += b'"filter":{"not":{"field":"year","in":[1,2]}},"sort":["year"],"limit":3}}}'
        messages = [b"[" * 100000, *(generator.randbytes(99) for _ in range(50))]
        for _ in range(500):
            spoilt = bytearray(call)
            spoilt[generator.randrange(len(call))] = generator.choice(b'"{}[]\\,:-9 *(\xff')
            messages.append(bytes(spoilt))
        searcher = self.connect_as(SEARCHER)
        for message in messages:
            searcher.socket.sendall(message.replace(b"\0", b"") + b"\0")
            with contextlib.suppress(VarlinkError):
                searcher.receive()
        searcher.socket.sendall(call[:50])
        self.assert_unharmed()

    def test_garbage_in_pins_under_a_lock_suspends_only_retirement(self):
        self.upsert(prose(range(1000)))
        old_files = self.artifacts()
        generator = random.Random(2)
        slots = bytearray(generator.randbytes(SLOT_BYTES * 16))
        for slot in range(0, len(slots), SLOT_BYTES):
            # An old generation in a journal that exists, so that the daemon goes looking.
            journal = int(next(self.index.glob("*.journal")).stem, 16)
            struct.pack_into("<QQ", slots, slot + 72, 1, journal)
        pins = self.open_as_searcher(self.index / "pins", os.O_RDWR)
        os.write(pins, slots)
        fcntl.lockf(pins, fcntl.LOCK_EX)
        self.assert_unharmed()
        self.assertTrue(self.status()["retirement_suspended"])
        fcntl.lockf(pins, fcntl.LOCK_UN)
        wait_until(lambda: not old_files & self.artifacts(), "the old files are retired")

    def test_truncated_pins(self):
        pins = self.open_as_searcher(self.index / "pins", os.O_RDWR)
        for size in (SLOT_BYTES + 1, 0):
            os.ftruncate(pins, size)
            self.assert_unharmed()

    def test_locks_on_all_that_a_searcher_can_open(self):
        self.stop(self.daemon)
        for path in [self.root, *self.root.iterdir(), *self.index.iterdir()]:
            with contextlib.suppress(PermissionError):
                descriptor = self.open_as_searcher(path, os.O_RDONLY)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                fcntl.lockf(descriptor, fcntl.LOCK_SH)
        self.serve(SERVICE)
        self.assert_unharmed()
        self.varve("drop")
        self.create(BOOKS)

    def assert_hidden(self):
        self.fails("search", who=SEARCHER, saying="Permission denied")
        searcher = self.connect_as(SEARCHER)
        self.assertEqual(searcher.call("List")["indexes"], [])
        self.assertNotIn("books", searcher.call("Metrics")["text"])
        for method in ("Search", "Get", "Schema", "Export", "Watch", "Status"):
            parameters = {"index": "books"} | ({"keys": ["a"]} if method == "Get" else {})
            with self.refused("io.varve.Denied"):
                searcher.send(method, parameters, more=True)
                searcher.receive()

    def test_an_index_that_is_closed_to_searchers_does_not_leak_through_their_socket(self):
        for group, modes in [(SEARCH_GROUP, (0o700, 0o740, 0o705)), (OTHER_GROUP, (0o750, 0o754))]:
            for mode in modes:
                with self.subTest(group=group, mode=oct(mode)):
                    os.chown(self.index, -1, group)
                    self.index.chmod(mode)
                    self.assert_hidden()
        self.assertEqual(self.connect_as(WRITER, "varve.sock").call("List")["indexes"], ["books"])
        self.index.chmod(0o755)
        self.assertEqual(self.connect_as(SEARCHER).call("List")["indexes"], ["books"])

    def test_nor_does_one_that_has_only_the_group_of_the_daemon(self):
        self.varve("drop")
        self.stop(self.daemon)
        self.serve(SERVICE | {"group": OTHER_GROUP, "extra_groups": WRITER["extra_groups"]})
        self.create(BOOKS)
        self.assertEqual(self.index.stat().st_gid, OTHER_GROUP)
        self.assert_hidden()


if __name__ == "__main__":
    main()
