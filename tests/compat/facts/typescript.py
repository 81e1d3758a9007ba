"""The TypeScript package's exports and members. typescript.mjs finds them."""

import shutil
from pathlib import Path

from facts import SOURCE

PACKAGE = SOURCE / "tools/typescript"


def gather(case):
    if not shutil.which("node") or not (PACKAGE / "node_modules").exists():
        case.skipTest("this needs Node, and `npm ci` in tools/typescript; tools/check sees to both")
    script = Path(__file__).with_suffix(".mjs")
    return case.run_program(["node", script, PACKAGE]).stdout.splitlines()
