"""Readers as containers run them: in namespaces, as another user, and on a read-only mount."""

import os
import shutil
import subprocess

from support import BOOKS, VARVE, VARVED, Case, keys_of, main, prose, wait_until

UNSHARE = ["unshare"] if os.geteuid() == 0 else ["unshare", "--map-root-user"]
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# Its arguments are a directory and a command.
MOUNT_READ_ONLY = 'mount --bind -o ro "$0" "$0" && test ! -w "$0" && exec "$@"'


class Isolation(Case):
    def setUp(self):
        super().setUp()
        # Another user must reach the index and the command, wherever the build lies.
        self.addCleanup(os.umask, os.umask(0o022))
        self.scratch.chmod(0o755)
        for program in (VARVE, VARVED):
            os.chmod(shutil.copy(program, self.scratch), 0o755)
        self.command = self.scratch / "varve"
        self.create(prose(range(1000)))

    def need(self, wrapper):
        if not shutil.which(wrapper[0]):
            self.skipTest(f"there is no {wrapper[0]}")
        probe = subprocess.run([*wrapper, "true"], capture_output=True, text=True)
        if probe.returncode != 0:
            self.skipTest(f"not permitted here: {probe.stderr.strip()}")
        return wrapper

    def as_nobody(self):
        self.need([*AS_NOBODY, "sh", "-c", 'test -x "$0"', self.command])
        return AS_NOBODY

    def read_only(self):
        return self.need([*UNSHARE, "--mount", "sh", "-c", MOUNT_READ_ONLY, self.root])

    def start_under(self, wrapper, *flags):
        return self.start([*wrapper, self.command, "search", self.index, "--requests", "-", *flags])

    def test_two_readers_that_are_each_pid_1(self):
        wrapper = self.need([*UNSHARE, "--pid", "--fork", "--kill-child", "--mount-proc"])
        self.start_daemon()
        readers, replies, files = [], [], []
        for seed in (1, 2):
            readers.append(self.start_under(wrapper, "--same-snapshot"))
            replies.append(readers[-1].ask(text="w1"))
            files.append(self.artifacts() - set().union(*files))
            self.rewrite_everything(seed)

        def pins():
            return sorted((pin["pid"], pin["generation"]) for pin in self.status()["pins"])

        self.assertEqual(pins(), [(1, reply["generation"]) for reply in replies])
        readers[0].kill()
        wait_until(lambda: not files[0] & self.artifacts(), "the dead reader's file is retired")
        self.assertEqual(pins(), [(1, replies[1]["generation"])])
        self.assertLess(files[1], self.artifacts())
        self.assertEqual(readers[1].ask(text="w1")["hits"], replies[1]["hits"])

    def check_reading(self, wrapper):
        def check_verbs():
            for words in (["search", "arctic"], ["get", "b"]):
                done = self.run_program([*wrapper, self.command, words[0], self.index, words[1]])
                self.assertIn("Arctic foxes", done.stdout)
            done = self.run_program([*wrapper, self.command, "status", self.index])
            self.assertRegex(done.stdout, "live rows +1,003")
            self.run_program([*wrapper, self.command, "verify", self.index])

        daemon = self.start_daemon()
        follower, pinned = self.start_under(wrapper), self.start_under(wrapper, "--same-snapshot")
        self.assertEqual(keys_of(follower.ask(text="arctic")), [])
        before = pinned.ask(text="w1")["hits"]
        self.upsert(BOOKS)
        self.rewrite_everything(1)
        self.assertEqual(keys_of(follower.ask(text="arctic")), ["b"])
        self.assertEqual(pinned.ask(text="w1")["hits"], before)
        check_verbs()

        self.stop(daemon)
        check_verbs()
        self.assertEqual(keys_of(follower.ask(text="arctic")), ["b"])
        done = self.run_program([*wrapper, self.command, "delete", self.index, "b"], status=1)
        self.assertRegex(done.stderr, "Permission denied|Read-only file system")
        self.assertEqual((follower.finish(), pinned.finish()), (0, 0))

    def test_another_user(self):
        self.check_reading(self.as_nobody())

    def test_a_read_only_mount(self):
        self.check_reading(self.read_only())

    def test_another_user_on_a_read_only_mount(self):
        self.check_reading([*self.read_only(), *self.as_nobody()])

    def test_a_copy_is_an_index_of_its_own(self):
        self.start_daemon()
        self.upsert(BOOKS)
        original = self.root
        self.root = self.scratch / "copy"
        shutil.copytree(original / "books", self.index)
        self.assertEqual(self.search("arctic"), ["b"])
        self.delete(["b"])
        self.assertEqual(self.search("arctic"), [])
        self.root = original
        self.assertEqual(self.search("arctic"), ["b"])


if __name__ == "__main__":
    main()
