"""The same writes and rewrites, through io_uring and through plain calls."""

from support import Case, by_key, keys_of, main, prose, wait_until


class Posix(Case):
    backend = "posix"

    def setUp(self):
        super().setUp()
        self.daemon = self.start_backend()
        self.create()
        self.live = {}
        for seed, start in enumerate((0, 1500, 3000)):
            documents = prose(range(start, start + 2000), seed)
            self.upsert(documents)
            self.live |= by_key(documents)
        # Scattered rows make mixed blocks, and a run of them makes dead ones.
        dead = {f"k{n}" for n in [*range(0, 1000, 3), *range(3500, 4200)]}
        self.delete(dead)
        self.live = {key: document for key, document in self.live.items() if key not in dead}

    def start_backend(self):
        return self.start_daemon("--io-backend", self.backend, "--compaction-threshold", "0")

    def assert_right(self):
        self.assertEqual(self.status()["io_backend"], self.backend)
        self.assert_sound()
        self.assert_holds(self.live.values())
        texts = ["every", "w7", "w4999", self.live["k4999"]["body"][6:].rsplit(" ", 57)[0]]
        requests = ({"text": f'"{text}"', "limit": 9999, "fields": []} for text in texts)
        for text, reply in zip(texts, self.answers(requests), strict=True):
            keys = {key for key, each in self.live.items() if f" {text} " in f" {each['body']} "}
            self.assertEqual(sorted(keys_of(reply)), sorted(keys))

    def test_writes_survive_a_kill(self):
        self.daemon.kill()
        self.start_backend()
        self.delete([self.live.pop("k1")["id"]])
        self.assert_right()

    def test_merge(self):
        status = self.json("merge")
        self.assertEqual((len(status["segments"]), status["physical_rows"]), (1, 6000))
        self.assert_right()

    def test_merge_and_compact_in_one_pass(self):
        status = self.json("merge", "--compact")
        self.assertEqual((len(status["segments"]), status["physical_rows"]), (1, len(self.live)))
        self.assert_right()

    def test_compact_gives_the_space_back(self):
        before, old_files = self.status()["disk_bytes"], self.artifacts()
        status = self.json("compact", "--memory-budget-mb", "16")
        self.assertEqual((len(status["segments"]), status["physical_rows"]), (3, len(self.live)))
        wait_until(lambda: not self.artifacts() & old_files, "the old files are retired")
        self.assertLess(self.status()["disk_bytes"], before)
        self.assert_right()


class Uring(Posix):
    backend = "uring"


if __name__ == "__main__":
    main()
