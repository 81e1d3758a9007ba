"""Finding, installing and running the compilers that the peers need."""

import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.failure import BenchError
from harness.report import progress


def run_tool(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> None:
    done = subprocess.run(
        ["nice", *command],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise BenchError(f"{command[0]} failed:\n{done.stdout}")


def tool_version(program: Path) -> tuple[int, ...]:
    """The first number that `--version` prints; empty if the program does not run."""
    try:
        output = subprocess.check_output([program, "--version"], stderr=subprocess.STDOUT)
    except (OSError, subprocess.CalledProcessError):
        return ()
    found = re.search(rb"^%s (\d+(?:\.\d+)*)" % program.name.encode(), output, re.MULTILINE)
    return tuple(map(int, found[1].split(b"."))) if found else ()


def find_tool(name: str, least: tuple[int, ...], folders: Sequence[Path]) -> Path | None:
    """The first that is new enough: in the folders, then on PATH."""
    candidates = [folder / name for folder in folders]
    if on_path := shutil.which(name):
        candidates.append(Path(on_path))
    return next((path for path in candidates if tool_version(path) >= least), None)


def install_with_micromamba(package: str, prefix: Path, remedy: str) -> None:
    if not shutil.which("micromamba"):
        raise BenchError(f"{remedy}, or install micromamba, or leave it out with --engines")
    progress(f"installing {package} from conda-forge, once")
    run_tool(["micromamba", "create", "--yes", "--prefix", prefix, "-c", "conda-forge", package])
