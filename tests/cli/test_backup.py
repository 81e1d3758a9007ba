"""A backup is one generation, whole or absent, and is itself an index."""

import os
import random
import shutil
import signal
import stat
import subprocess
import threading

from support import VARVE, Case, by_key, from_lines, keys_of, main, prose, wait_until

UNSHARE = ["unshare", "--mount"] + ([] if os.geteuid() == 0 else ["--map-root-user"])
# Its arguments are a directory and a command. It prints what the command left there.
ON_A_SMALL_DISK = 'mount -t tmpfs -o size=200k small "$0" && { "$@"; s=$?; ls -A "$0"; exit $s; }'


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


class Copying(Case):
    def setUp(self):
        super().setUp()
        self.documents = prose(range(1000))
        self.create(self.documents)
        self.shelf = self.scratch / "shelf"
        self.shelf.mkdir()
        self.copy = self.shelf / "copy"

    def on(self, index, verb, *arguments, **options):
        done = self.run_program([VARVE, verb, index, "--json", *arguments], **options)
        return from_lines(done.stdout)

    def assert_copy_holds(self, copy, documents):
        self.assertEqual(self.on(copy, "verify"), [{"ok": True, "problems": []}])
        exported = self.on(copy, "export")
        self.assertEqual(len(exported), len(documents))
        self.assertEqual(by_key(exported), by_key(documents))

    def assert_nothing_is_left(self):
        self.assertEqual(os.listdir(self.shelf), [])


class Churn(threading.Thread):
    """Commits until it is told to stop, and keeps the documents of each of its generations."""

    def __init__(self, client, documents, generation):
        super().__init__()
        self.client = client
        self.models = {generation: by_key(documents)}
        self.stopping = threading.Event()
        self.random = random.Random(1)
        self.failure = None

    def change(self, model, number):
        key, choice = f"k{number}", self.random.random()
        if key not in model or choice < 0.4:
            (model[key],) = prose([number], choice)
            return {"upsert": model[key]}
        if choice < 0.6:
            del model[key]
            return {"delete": key}
        model[key] = model[key] | {"year": model[key]["year"] + 1}
        return {"update": {"id": key, "year": {"$inc": 1}}}

    def run(self):
        (model,) = self.models.values()
        try:
            while not self.stopping.is_set():
                model = dict(model)
                operations = [self.change(model, n) for n in self.random.sample(range(1200), 20)]
                self.models[self.client.apply(operations)["generation"]] = model
                if len(self.models) % 10 == 0:
                    self.client.call("Merge", index="books", compact=True)
        except Exception as failure:
            self.failure = failure

    def documents_of(self, generation):
        """Maintenance makes the generations in between, and changes no document."""
        return self.models[max(each for each in self.models if each <= generation)].values()


class UnderChurn(Copying):
    def test_each_is_the_generation_that_it_reports(self):
        self.start_daemon("--compaction-threshold", "0.05", "--compaction-cooldown", "0")
        churn = Churn(self.connect(), self.documents, self.status()["generation"])
        client = self.connect()
        generations = {}
        churn.start()
        try:
            for number in range(10):
                wanted = len(churn.models) + 3
                wait_until(lambda n=wanted: len(churn.models) >= n or churn.failure, "it commits")
                copy = self.shelf / str(number)
                if number % 2:
                    reply = client.call("Backup", index="books", destination=str(copy))
                else:
                    reply = self.json("backup", copy)
                generations[copy] = reply["generation"]
        finally:
            churn.stopping.set()
            churn.join()
        self.assertIsNone(churn.failure)
        self.assertEqual(len(set(generations.values())), len(generations))
        for copy, generation in generations.items():
            self.assertEqual(self.on(copy, "status")[0]["generation"], generation)
            self.assert_copy_holds(copy, churn.documents_of(generation))
        self.assertEqual(self.status()["pins"], [])


class Restoring(Copying):
    def setUp(self):
        super().setUp()
        self.varve("backup", self.copy)
        self.delete(["k1"])

    def assert_restored(self):
        self.assert_copy_holds(self.index, self.documents)
        self.upsert([{"id": "new"}])
        self.assert_holds([*self.documents, {"id": "new"}])

    def test_the_copy_is_searched_and_written_where_it_lies(self):
        reader = self.start([VARVE, "search", self.copy, "--requests", "-"])
        self.assertEqual(keys_of(reader.ask(filter="year:1")), ["k1"])
        self.on(self.copy, "delete", "k1", "k2")
        self.assertEqual(keys_of(reader.ask(filter="year:[1 TO 3]")), ["k3"])
        self.on(self.copy, "compact")
        self.assert_copy_holds(self.copy, self.documents[:1] + self.documents[3:])
        self.assertEqual(self.search("--filter", "year:[1 TO 2]"), ["k2"])

    def test_by_moving_it_with_no_daemon(self):
        self.varve("drop")
        self.copy.rename(self.index)
        self.assert_restored()

    def test_by_moving_it_under_a_daemon_that_has_the_index_open(self):
        self.start_daemon()
        self.delete(["k2"])
        self.index.rename(self.shelf / "old")
        self.copy.rename(self.index)
        self.assert_restored()

    def test_by_a_backup_into_a_service_s_root_whose_permissions_it_takes(self):
        self.start_daemon()
        (self.root / "managed").touch()
        self.root.chmod(0o751)
        self.copy.chmod(0o700)
        self.varve("drop")
        self.on(self.copy, "backup", self.index)
        self.assertEqual(mode_of(self.index), 0o750)
        self.assertEqual({mode_of(self.index / name) for name in self.artifacts()}, {0o640})
        self.assert_restored()


class Failing(Copying):
    def test_a_destination_that_is_taken_or_cannot_be(self):
        self.start_daemon()
        client = self.connect()
        self.varve("backup", self.copy)
        self.delete(["k1"])
        notes = self.file("notes", "kept")
        for destination, name, saying in (
            (self.copy, "Exists", "exists already"),
            (self.index, "Exists", "exists already"),
            (notes, "Exists", "exists already"),
            (self.shelf / "absent" / "copy", "NotFound", "absent: no such directory"),
            (notes / "copy", "NotFound", "notes: no such directory"),
            (self.index / "copy", "Invalid", "within the index"),
            (self.shelf / ".copy", "Invalid", "leading dot"),
        ):
            with self.subTest(destination):
                self.fails("backup", destination, saying=saying)
                with self.refused(f"io.varve.{name}"):
                    client.call("Backup", index="books", destination=str(destination))
        with self.refused("io.varve.Invalid"):
            client.call("Backup", index="books", destination="relative")
        self.assertEqual((os.listdir(self.shelf), notes.read_text()), (["copy"], "kept"))
        self.assertEqual(list(self.scratch.rglob(".varve-*")), [])
        self.assert_copy_holds(self.copy, self.documents)

    def test_a_full_disk(self):
        wrapper = [*UNSHARE, "sh", "-c", ON_A_SMALL_DISK, self.shelf]
        probe = subprocess.run([*wrapper, "true"], capture_output=True, text=True)
        if probe.returncode != 0:
            self.skipTest(f"not permitted here: {probe.stderr.strip()}")
        done = self.run_program([*wrapper, VARVE, "backup", self.index, self.copy], status=1)
        self.assertRegex(done.stderr, r"shelf/copy/\w+\.artifact: .*No space left")
        self.assertEqual(done.stdout, "")

    def test_a_limit_on_the_size_of_files(self):
        words = ["prlimit", "--fsize=100000", VARVE, "backup", self.index, self.copy]
        self.assertIn("too large", self.run_program(words, status=1).stderr)
        self.assert_nothing_is_left()

    def test_a_damaged_source_is_named(self):
        self.upsert([{"id": "in the journal"}])
        self.start_daemon()
        (segment,) = self.index.glob("*.artifact")
        (journal,) = self.index.glob("*.journal")
        for path, offset in (
            (segment, segment.stat().st_size // 2),
            (journal, journal.read_bytes().index(b"in the journal")),
        ):
            with self.subTest(path.suffix), path.open("r+b", buffering=0) as file:
                byte = os.pread(file.fileno(), 1, offset)
                os.pwrite(file.fileno(), bytes([byte[0] ^ 1]), offset)
                self.fails("backup", self.copy, saying=f"books/{path.name}: damaged")
                with self.refused("io.varve.Corrupt") as caught:
                    self.connect().call("Backup", index="books", destination=str(self.copy))
                self.assertIn(path.name, caught.exception.parameters["message"])
                os.pwrite(file.fileno(), byte, offset)
                self.assert_nothing_is_left()

    def stop_halfway(self):
        """A backup that is stopped with a file still to copy, however the scheduler treats us."""
        padding = random.Random(1).randbytes(1 << 21).hex()
        self.upsert([{"id": str(number), "padding": padding} for number in range(4)])
        while True:
            backup = self.start_verb("backup", self.copy)
            while backup.is_running() and not os.listdir(self.shelf):
                pass
            backup.child.send_signal(signal.SIGSTOP)
            if backup.is_running():
                os.waitid(os.P_PID, backup.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            (name,) = os.listdir(self.shelf)
            if len(os.listdir(self.shelf / name)) <= len(self.artifacts()):
                return backup
            backup.kill()
            shutil.rmtree(self.shelf / name)

    def test_an_interruption(self):
        backup = self.stop_halfway()
        backup.child.send_signal(signal.SIGTERM)
        backup.child.send_signal(signal.SIGCONT)
        self.assertEqual(backup.wait(), -signal.SIGTERM)
        self.assert_nothing_is_left()

    def test_the_next_backup_clears_away_a_killed_one_and_nothing_else(self):
        backup = self.stop_halfway()
        (hidden,) = os.listdir(self.shelf)
        (self.shelf / ".varve-notes").mkdir()
        self.varve("backup", self.shelf / "beside")
        self.assertIn(hidden, os.listdir(self.shelf))
        backup.kill()
        self.varve("backup", self.copy)
        self.assertEqual(sorted(os.listdir(self.shelf)), [".varve-notes", "beside", "copy"])


class Permissions(Copying):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0))

    def assert_modes(self, directory, files):
        self.assertEqual(oct(mode_of(self.copy)), oct(directory))
        self.assertEqual({oct(mode_of(path)) for path in self.copy.glob("*.*")}, {oct(files)})

    def test_the_copy_is_as_open_as_the_source(self):
        for directory, files in ((0o700, 0o600), (0o750, 0o640), (0o755, 0o644)):
            self.index.chmod(directory)
            self.varve("backup", self.copy)
            self.assert_modes(directory, files)
            shutil.rmtree(self.copy)

    def test_an_empty_directory_can_only_close_it_further(self):
        for source, empty in ((0o700, 0o777), (0o755, 0o700)):
            self.index.chmod(source)
            self.copy.mkdir(empty)
            self.varve("backup", self.copy)
            self.assert_modes(0o700, 0o600)
            shutil.rmtree(self.copy)

    def test_what_the_source_grants_its_group_goes_to_no_other(self):
        if os.geteuid() != 0:
            self.skipTest("it needs a second group")
        self.index.chmod(0o750)
        self.copy.mkdir(0o750)
        os.chown(self.copy, -1, 65534)
        self.varve("backup", self.copy)
        self.assert_modes(0o700, 0o600)


if __name__ == "__main__":
    main()
