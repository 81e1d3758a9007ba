"""cancel, pause and resume. maintenance/steering.c holds jobs at the points where order matters."""

import random

from support import Case, main, prose, wait_until


def keys(numbers):
    return [f"k{n}" for n in numbers]


class Steering(Case):
    def jobs(self):
        return [job for job in self.status()["maintenance"]["running"] if "id" in job]

    def await_jobs(self, count):
        return wait_until(lambda: len(jobs := self.jobs()) == count and jobs, f"{count} jobs run")

    def assert_cancelled(self, process, job):
        self.assertEqual(process.wait(), 1)
        self.assertIn(f"the {job['kind']}, job {job['id']}, was cancelled", process.messages())


class Cancel(Steering):
    def start_waiting_purge(self):
        self.create(prose(range(20)))
        self.start_daemon()
        self.start_searcher("--same-snapshot").ask()
        self.delete(["k0"])
        purge = self.start_verb("purge")
        wait_until(lambda: self.status()["disk"]["pinned_bytes"], "only the pin is in its way")
        return purge

    def test_a_purge_that_waits_for_a_reader(self):
        purge = self.start_waiting_purge()
        (job,) = self.jobs()
        self.assertEqual((job["kind"], job["requested"]), ("purge", True))
        self.assertEqual(
            self.varve("cancel", str(job["id"])).stdout, f"cancelled job {job['id']}\n"
        )
        self.assertEqual(self.jobs(), [])
        self.assert_cancelled(purge, job)
        self.assert_holds(prose(range(20))[1:])

    def test_one_by_the_id_in_its_progress_and_then_all(self):
        purge = self.start_waiting_purge()
        client = self.connect()
        client.send("Purge", {"index": "books"}, more=True)
        second = client.receive()["parameters"]["progress"]["job"]
        self.assertEqual(self.json("cancel", str(second)), {"cancelled": [second]})
        with self.refused("io.varve.Cancelled"):
            while client.receive().get("continues"):
                pass
        (first,) = self.jobs()
        self.assertEqual(self.json("cancel"), {"cancelled": [first["id"]]})
        self.assert_cancelled(purge, first)
        self.assertEqual(self.varve("cancel").stdout, "no job was running\n")

    def test_a_wrong_id_cancels_nothing(self):
        self.start_waiting_purge()
        (job,) = self.jobs()
        self.fails("cancel", str(job["id"] + 1), saying=f"no job {job['id'] + 1} is running")
        for word in ("0", "first", "1.5", "9" * 30):
            self.assertIn("JOB is a number", self.varve("cancel", word, status=2).stderr)
        client = self.connect()
        with self.refused("io.varve.Invalid"):
            client.call("Cancel", index="books", job=0)
        client.call("Create", index="other", schema=self.json("schema"))
        with self.refused("io.varve.NotFound"):
            client.call("Cancel", index="other", job=job["id"])
        self.assertEqual([each["id"] for each in self.jobs()], [job["id"]])

    def test_a_background_compaction(self):
        generator = random.Random(1)
        self.create(
            [{"id": key, "fill": generator.randbytes(10000).hex()} for key in keys(range(1000))]
        )
        before = self.artifacts()
        self.start_daemon("--compaction-rate-mb", "1")
        self.delete(keys(range(0, 1000, 2)))
        (job,) = self.await_jobs(1)
        self.assertEqual((job["kind"], job["requested"]), ("compaction", False))
        wait_until(lambda: self.status()["disk"]["in_progress_bytes"], "it has written something")
        self.assertEqual(self.json("cancel"), {"cancelled": [job["id"]]})
        status = self.status()
        self.assertEqual((self.jobs(), self.artifacts()), ([], before))
        self.assertEqual((status["deleted_rows"], status["disk"]["in_progress_bytes"]), (500, 0))
        self.assertNotIn("maintenance_error", status)
        self.assertEqual(self.json("compact")["deleted_rows"], 0)

    def test_with_no_daemon(self):
        self.create()
        self.fails("cancel", saying="no daemon answers")


class Pause(Steering):
    def setUp(self):
        super().setUp()
        self.create(prose(range(100)))

    def test_private_daemons_heed_it(self):
        self.assertIn("paused the maintenance of", self.varve("pause").stdout)
        self.assertIs(self.json("pause")["maintenance_paused"], True)
        generation = self.delete(keys(range(60)))["generation"]
        status = self.status()
        self.assertEqual(
            (status["generation"], status["deleted_rows"], status["maintenance_paused"]),
            (generation, 60, True),
        )
        self.assertIs(self.json("resume")["maintenance_paused"], False)
        self.assertEqual(self.status()["deleted_rows"], 0)
        self.assertIn("resumed the maintenance of", self.varve("resume").stdout)

    def test_only_commits_make_generations_even_after_a_restart(self):
        daemon = self.start_daemon()
        first = self.json("pause")["generation"] + 1
        generations = []
        for start in (0, 30):
            client = self.connect()
            for number in range(start, start + 30):
                operations = [{"upsert": {"id": f"k{number}"}}]
                generations.append(client.apply(operations)["generation"])
            self.stop(daemon)
            daemon = self.start_daemon()
        self.assertEqual(generations, list(range(first, first + 60)))
        self.assertEqual(len(self.status()["segments"]), 61)
        self.varve("resume")

        def has_caught_up():
            status = self.status()
            return len(status["segments"]) < 10 and status["deleted_rows"] == 0

        wait_until(has_caught_up, "it has merged and compacted")

    def test_commits_go_on_past_every_limit(self):
        self.start_daemon()
        self.varve("pause")
        client, documents = self.connect(), prose(range(100))
        for number in range(99):
            client.apply([{"update": {"id": "k99", "year": number}}])
        for number in range(80):
            client.apply([{"delete": f"k{number}"}])
        added = [{"id": f"new {number}"} for number in range(120)]
        for document in added:
            client.apply([{"add": document}])
        self.assertLessEqual(len(self.status()["segments"]), 96)
        self.assert_holds([*documents[80:99], documents[99] | {"year": 98}, *added])

    def test_requests_and_retirement_go_on(self):
        self.start_daemon()
        self.varve("pause")
        self.upsert(prose(range(1000)))
        old = self.artifacts()
        self.delete(keys(range(1000)))
        self.assertEqual(self.json("compact")["physical_rows"], 0)
        wait_until(lambda: not old & self.artifacts(), "the old file is retired")
        self.assertIs(self.status()["maintenance_paused"], True)
        self.varve("drop")


if __name__ == "__main__":
    main()
