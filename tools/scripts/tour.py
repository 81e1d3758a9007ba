"""The tour that tools/demo gives: one daemon writes while other processes search.

Its argument is the build folder. It makes `demo` in there afresh, and leaves an index in it.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from catalogue import SCHEMA, Document, read_catalogue

REQUEST = {"text": "chess game", "limit": 3, "count": True, "match": "all"}
POLL_SECONDS = 0.02
RETIREMENT_SECONDS = 5


def say(text: str) -> None:
    bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    print(f"\n\033[1m# {text}\033[0m" if bold else f"\n# {text}", flush=True)


def show(words: Iterable[str | Path], ending: str = "") -> None:
    print(f"$ {shlex.join(map(str, words))}{ending}", flush=True)


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


class Searcher:
    """Another process, which answers requests from its own mapping of the index."""

    def __init__(self, label: str, words: list[str | Path]) -> None:
        show(words, " &")
        self.label = label
        self.process = subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def ask(self) -> list[str]:
        """Shows its answer to REQUEST, and returns the keys."""
        assert self.process.stdin and self.process.stdout
        print(json.dumps(REQUEST), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline() or '{"error": "it has stopped"}')
        if "error" in reply:
            sys.exit(f"the {self.label} searcher failed: {reply['error']}")
        print(
            f"{self.label}: generation {reply['generation']}, "
            f"{reply['total']} matches, {reply['took_us']} µs"
        )
        for hit in reply["hits"]:
            print(f"    {hit['key']:<24} {hit['doc']['summary']}", flush=True)
        return [hit["key"] for hit in reply["hits"]]

    def stop(self) -> None:
        if self.process.returncode is None:
            self.process.communicate()


class Tour:
    def __init__(self, build: Path) -> None:
        self.build = build
        self.root = build / "demo"
        self.index = self.root / "packages"

    def command(self, verb: str, *arguments: str | Path) -> list[str | Path]:
        return [self.build / "varve", verb, self.index, *arguments]

    def run(self, verb: str, *arguments: str | Path) -> None:
        words = self.command(verb, *arguments)
        show(words)
        subprocess.run(words, check=True)

    def disk_bytes(self) -> int:
        status = subprocess.check_output(self.command("status", "--json"))
        return int(json.loads(status)["disk_bytes"])

    @contextmanager
    def daemon(self) -> Iterator[None]:
        # With automatic compaction off, what changes on disk is the tour's own doing.
        words = [str(self.build / "varved"), "--root", str(self.root)]
        words += ["--compaction-threshold", "0"]
        log_path = self.root / "varved.log"
        show(words, f" 2> {log_path} &")
        with log_path.open("w") as log, subprocess.Popen(words, stderr=log) as process:
            try:
                while not is_listening(self.root / "varve.sock"):
                    if process.poll() is not None:
                        sys.exit(f"varved did not start: {log_path.read_text()}")
                    time.sleep(POLL_SECONDS)
                yield
            finally:
                process.terminate()

    @contextmanager
    def searcher(self, label: str, *flags: str) -> Iterator[Searcher]:
        searcher = Searcher(label, self.command("search", "--requests", "-", *flags))
        try:
            yield searcher
        finally:
            searcher.stop()

    def load(self, packages: list[Document]) -> None:
        say(f"Index this machine's {len(packages):,} packages.")
        schema = write_lines(self.root / "schema.json", [json.dumps(SCHEMA, indent=2)])
        self.run("create", "--schema", schema)
        self.run("upsert", write_lines(self.root / "packages.jsonl", map(json.dumps, packages)))
        say("Search. The command maps the files itself; the daemon takes no part.")
        self.run("search", '"text editor" -emacs', "--limit", "3", "--count", "--fields", "summary")

    def replace(self, packages: list[Document], key: str) -> None:
        say(f"Replace {key}. Only the follower sees the change.")
        package = next(package for package in packages if package["id"] == key)
        replacement = package | {"summary": "NEW: the game of games, chess"}
        self.run("upsert", write_lines(self.root / "replacement.jsonl", [json.dumps(replacement)]))

    def delete(self, packages: list[Document], key: str) -> None:
        say(f"Delete {key}, and every library and manual.")
        sections = ("libs", "libdevel", "doc")
        keys = [package["id"] for package in packages if package["section"] in sections]
        self.run("delete", key, "--keys", write_lines(self.root / "unwanted.txt", keys))

    def release(self, pinned: Searcher) -> None:
        say("The pinned searcher exits, and the files that only it needed are retired.")
        before = self.disk_bytes()
        pinned.stop()
        deadline = time.monotonic() + RETIREMENT_SECONDS
        while self.disk_bytes() >= before and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        self.run("status")

    def change_under_searchers(self, packages: list[Document]) -> None:
        say(f'Two more processes search for "{REQUEST["text"]}": one pinned, one following.')
        with (
            self.searcher("pinned", "--same-snapshot") as pinned,
            self.searcher("following") as following,
        ):

            def ask_both() -> list[str]:
                pinned.ask()
                return following.ask()

            # A small catalogue may hold no chess game.
            keys = ask_both() or [packages[0]["id"]]
            self.replace(packages, keys[-1])
            ask_both()
            self.delete(packages, keys[0])
            ask_both()
            say("Compact the dead rows away. The pin keeps the old files, and their answers.")
            self.run("compact")
            ask_both()
            self.run("status")
            self.release(pinned)

    def give(self) -> None:
        packages = read_catalogue()
        if not packages:
            sys.exit("apt-cache lists no packages; run apt-get update")
        shutil.rmtree(self.root, ignore_errors=True)
        self.root.mkdir()
        say("Start the daemon, which alone writes.")
        with self.daemon():
            self.load(packages)
            self.change_under_searchers(packages)
        say("The daemon has stopped. Put every package back: a write starts its own if need be.")
        self.run("upsert", self.root / "packages.jsonl")
        self.run("verify")
        say("The index is yours to go on with. Try:")
        show(self.command("search", "image viewer"))
        show(self.command("search", "--query", 'name:python3* AND summary:"web server"', "--count"))
        show(self.command("get", "bash"))
        show([self.build / "varve", "--help"])


if __name__ == "__main__":
    try:
        Tour(Path(sys.argv[1])).give()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"the demo stopped: {shlex.join(map(str, failure.cmd))} failed")
    except KeyboardInterrupt:
        sys.exit(130)
