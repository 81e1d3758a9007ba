"""The pages whose commands run as written print what they show."""

import os
import re
import sys
from pathlib import Path

from manual import examples
from support import VARVE, Case, main


def without_times(text: str) -> str:
    """Maintenance takes generations too."""
    return re.sub(r"[\d.,]+ (µs|ms|s)$|generation \d+", "FIGURE", text, flags=re.M)


class Guides(Case):
    def follow(self, page: str) -> None:
        steps = examples(page, "sh")
        script = "exec 2>&1\n" + "printf '\\0'\n".join(commands for commands, _ in steps)
        path = f"{Path(VARVE).parent}:{Path(sys.executable).parent}:/usr/bin:/bin"
        words = ["bash", "-e", "-o", "pipefail", "-c", script]
        printed = self.run_program(words, env=os.environ | {"PATH": path}).stdout
        for (_, shown), found in zip(steps, printed.split("\0"), strict=True):
            self.assertEqual(without_times(found), without_times(shown))

    def test_keeping_a_rag_store_in_sync(self) -> None:
        self.follow("rag.md")

    def test_sparse_vectors(self) -> None:
        self.follow("sparse.md")

    def test_hybrid_search(self) -> None:
        self.follow("hybrid.md")


if __name__ == "__main__":
    main()
