"""A disk that is really full fails one transaction or job, and all resumes when there is room.

The disk is an ext4 image on a loop device, or failing that a tmpfs, which VARVE_DISK=tmpfs also
chooses. It is mounted in a namespace of the test's own, so it goes with the test.
"""

import contextlib
import errno
import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import every_field
from every_field import Json
from rounds import SECONDS, SEED, InRounds
from support import EXIT_SKIPPED, VarlinkError, by_key, keys_of, main, upserts, wait_until

KIB = 1024
BLOCK_BYTES = 4 * KIB
DISK_BYTES = 24 * KIB * KIB
# Enough for a segment, and for its codes, to get files of their own.
BATCH = 300
SCENARIOS = 7
MOST_DELETES = 50_000
UNSHARE = ["unshare", "--mount"] + ([] if os.geteuid() == 0 else ["--map-root-user"])


def succeeds(*words: str | Path) -> bool:
    return (
        bool(shutil.which(words[0])) and not subprocess.run(words, capture_output=True).returncode
    )


def mount_ext4(image: Path, folder: Path) -> bool:
    size = f"{DISK_BYTES // KIB}k"
    return (
        os.environ.get("VARVE_DISK") != "tmpfs"
        and succeeds("/sbin/mkfs.ext4", "-m", "0", "-b", str(BLOCK_BYTES), image, size)
        and succeeds("mount", "-o", "loop", image, folder)
    )


def mount_tmpfs(folder: Path) -> bool:
    return succeeds("mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "small", folder)


def take_all_space(path: Path) -> None:
    with path.open("ab") as file:
        size = DISK_BYTES
        while size >= BLOCK_BYTES:
            try:
                os.posix_fallocate(file.fileno(), path.stat().st_size, size)
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
                size //= 2


class FullDisk(InRounds):
    def setUp(self) -> None:
        super().setUp()
        self.disk = self.scratch / "disk"
        self.disk.mkdir()
        self.filesystem = "ext4" if mount_ext4(self.scratch / "image", self.disk) else "tmpfs"
        if self.filesystem == "tmpfs" and not mount_tmpfs(self.disk):
            self.skipTest("no filesystem can be mounted")
        self.addCleanup(subprocess.run, ["umount", "--lazy", self.disk], check=True)
        self.root = self.disk / "root"

    def enact(self, scenario: Callable[[], None], schema: Json = every_field.SCHEMA) -> None:
        def one_round() -> None:
            self.addCleanup(shutil.rmtree, self.root)
            self.held: dict[str, Json] = {}
            self.numbers_used = 0
            self.restart()
            self.client.call("Create", index="books", schema=schema)
            scenario()
            self.add(1)
            self.assertTrue((self.index / "reserve").exists())
            self.wait_until_no_file_is_stray()
            self.stop(self.daemon)
            self.assert_sound()
            self.assert_holds(self.held.values())

        self.play(one_round, count=1, share=1 / SCENARIOS)
        print(f"{self.seed - SEED + 1} rounds on {self.filesystem}", file=sys.stderr)

    def restart(self) -> None:
        self.daemon = self.start_daemon("--io-backend", self.random.choice(["auto", "posix"]))
        self.client = self.connect()

    @contextlib.contextmanager
    def full(self, most_room_kib: int) -> Iterator[None]:
        """Leaves a random amount of room, so that writing fails at different points."""
        self.wait_until_no_file_is_stray()
        room = self.disk / "room"
        room.write_bytes(bytes(self.random.randint(0, most_room_kib) * KIB))
        take_all_space(self.disk / "filler")
        room.unlink()
        try:
            yield
        finally:
            (self.disk / "filler").unlink()

    def call(self, method: str, **parameters: object) -> Json:
        return self.client.call(method, index="books", **parameters)

    def status(self) -> Json:
        return self.call("Status")["status"]

    def add(self, count: int) -> None:
        documents = every_field.documents(range(self.numbers_used, self.numbers_used + count))
        self.numbers_used += count
        self.client.apply(upserts(documents))
        self.held |= by_key(documents)

    def add_until_refused(self) -> None:
        with self.refused("io.varve.NoSpace"):
            for _ in range(DISK_BYTES // BLOCK_BYTES):
                self.add(1)

    def wait_until_no_file_is_stray(self) -> None:
        wait_until(lambda: not self.status()["disk"]["in_progress_bytes"], "no file is stray")

    def assert_reads_work(self) -> None:
        everything = {"text": "every", "limit": len(self.held) + 1, "fields": []}
        mapped, *ranked = self.answers([everything, *every_field.RANKED_SEARCHES])
        for reply in mapped, self.call("Search", request=everything)["reply"]:
            self.assertCountEqual(keys_of(reply), self.held)
        self.assertEqual({len(reply["hits"]) for reply in ranked}, {10})
        keys = self.random.sample(sorted(self.held), 10)
        self.assertEqual(self.call("Get", keys=keys)["documents"], [self.held[key] for key in keys])

    def try_to_delete(self, key: str) -> bool:
        """A rewrite that is about to fail may hold the last room for a moment."""
        try:
            self.client.apply([{"delete": key}])
        except VarlinkError as error:
            self.assertEqual(error.name, "io.varve.NoSpace", error)
            return False
        return True

    def assert_reads_and_deletes_work(self, deletes: int = 3) -> None:
        for key in self.random.sample(sorted(self.held), deletes):
            wait_until(functools.partial(self.try_to_delete, key), "a delete is accepted")
            del self.held[key]
        self.assert_reads_work()

    def assert_refused_cleanly(self, work: Callable[[], object]) -> None:
        before = self.artifacts()
        with self.refused("io.varve.NoSpace"):
            work()
        self.assertEqual(self.artifacts(), before)

    def wait_for_failure(self) -> None:
        failure = wait_until(lambda: self.status().get("maintenance_error"), "the work has failed")
        self.assertIn("No space left", failure)
        self.wait_until_no_file_is_stray()

    def models(self) -> list[str]:
        return [entry["field"] for entry in self.status()["vectors"] if entry["model"]]

    def test_a_commit(self) -> None:
        def scenario() -> None:
            self.add(BATCH)
            with self.full(most_room_kib=600):
                self.assert_refused_cleanly(lambda: self.add(BATCH))
                self.add_until_refused()
                # More than one journal holds.
                self.assert_reads_and_deletes_work(70)
            self.add(BATCH)

        self.enact(scenario)

    def test_the_largest_delete_that_the_reserve_pays_for(self) -> None:
        def scenario() -> None:
            documents = [{"id": f"n{n}", "price": n} for n in range(MOST_DELETES + 1)]
            self.client.apply(upserts(documents))
            self.held |= by_key(documents[-1:])
            with self.full(most_room_kib=0):
                result = self.client.apply([{"delete_where": f"price:<{MOST_DELETES}"}])
                self.assertEqual(result["matched"], MOST_DELETES)

        self.enact(scenario)

    def test_a_merge(self) -> None:
        def scenario() -> None:
            self.call("Pause")
            for _ in range(8):
                self.add(BATCH // 4)
            with self.full(most_room_kib=1000):
                self.assert_refused_cleanly(lambda: self.call("Merge"))
                self.call("Resume")
                self.wait_for_failure()
                self.assert_reads_and_deletes_work()
                self.assertEqual(len(self.status()["segments"]), 8)
            wait_until(lambda: len(self.status()["segments"]) == 1, "the merge has resumed")

        self.enact(scenario)

    def test_training(self) -> None:
        def scenario() -> None:
            self.add(BATCH)
            with self.full(most_room_kib=300):
                self.assert_refused_cleanly(lambda: self.call("Train", field="bits"))
                self.assert_reads_and_deletes_work()
                self.assertNotIn("bits", self.models())
            self.call("Train", field="bits")
            self.assertIn("bits", self.models())

        self.enact(scenario)

    def test_recovery(self) -> None:
        def scenario() -> None:
            self.add(BATCH)
            self.add(self.random.randint(1, 60))
            with self.full(most_room_kib=self.random.choice([0, 100])):
                for _ in range(3 if SECONDS else 2):
                    self.daemon.kill()
                    self.restart()
                    self.assert_reads_and_deletes_work()
                self.assert_refused_cleanly(lambda: self.add(BATCH))

        self.enact(scenario)

    def need_a_long_run(self) -> None:
        if not SECONDS:
            self.skipTest("the daemon waits 30 s or more before it tries again")

    def test_training_in_the_background(self) -> None:
        def scenario() -> None:
            self.call("Pause")
            self.add(BATCH)
            with self.full(most_room_kib=300):
                self.call("Resume")
                self.wait_for_failure()
                self.assert_reads_and_deletes_work()
            wait_until(lambda: "bits" in self.models(), "training has resumed")

        self.need_a_long_run()
        fields = every_field.SCHEMA["fields"]
        eager = {"bits": fields["bits"] | {"train_after": 100}}
        self.enact(scenario, every_field.SCHEMA | {"fields": fields | eager})

    def test_a_compaction_in_the_background(self) -> None:
        def scenario() -> None:
            self.add(2 * BATCH)
            with self.full(most_room_kib=300):
                self.client.apply([{"delete_where": f"price:<{BATCH}"}])
                self.held = {key: kept for key, kept in self.held.items() if kept["price"] >= BATCH}
                self.wait_for_failure()
                self.assert_reads_and_deletes_work()
            wait_until(lambda: self.status()["deleted_rows"] == 0, "the compaction has resumed")

        self.need_a_long_run()
        self.enact(scenario)


if __name__ == "__main__":
    if "VARVE_HAS_NAMESPACE" in os.environ:
        main()
    if not succeeds(*UNSHARE, "true"):
        print("the kernel refuses a mount namespace", file=sys.stderr)
        sys.exit(EXIT_SKIPPED)
    os.environ["VARVE_HAS_NAMESPACE"] = "1"
    os.execvp(UNSHARE[0], [*UNSHARE, sys.executable, *sys.orig_argv[1:]])
