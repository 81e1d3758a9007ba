"""What is made once and kept, under a hash of all that went into it."""

import fcntl
import hashlib
import pickle
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from harness.report import progress

HARNESS = Path(__file__).resolve().parent

Value = TypeVar("Value")


def digest(*inputs: object) -> str:
    """A path stands for the contents of its files, and anything else for its spelling."""
    hashed = hashlib.blake2b(digest_size=8)
    for each in inputs:
        if not isinstance(each, Path):
            hashed.update(repr(each).encode())
        elif each.is_dir():
            hashed.update(digest(*sorted(each.iterdir())).encode())
        else:
            hashed.update(each.read_bytes())
    return hashed.hexdigest()


def source_digest(*modules: str) -> str:
    return digest(*(HARNESS / f"{module}.py" for module in modules))


def make_anew(folder: Path, fill: Callable[[Path], object]) -> None:
    """Of the other recipes the last used is kept, since two checkouts may share the cache."""
    partial = folder.with_name("partial")
    shutil.rmtree(partial, ignore_errors=True)
    for stale in sorted(folder.parent.glob("*"), key=lambda path: path.stat().st_mtime)[:-1]:
        shutil.rmtree(stale)
    partial.mkdir(parents=True)
    fill(partial)
    partial.rename(folder)


@dataclass(frozen=True)
class Cache:
    root: Path

    def folder(self, name: str, recipe: str, fill: Callable[[Path], object]) -> Path:
        """It appears whole or not at all."""
        folder = self.root / name / recipe
        self.root.mkdir(exist_ok=True)
        # Another run may be making the same one.
        with (self.root / f".{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                progress(f"making {name}, once")
                make_anew(folder, fill)
            folder.touch()
        return folder

    def file(self, name: str, recipe: str, write: Callable[[Path], object]) -> Path:
        return self.folder(name, recipe, lambda folder: write(folder / name)) / name

    def value(self, name: str, recipe: str, make: Callable[[], Value]) -> Value:
        path = self.file(name, recipe, lambda path: path.write_bytes(pickle.dumps(make())))
        return cast(Value, pickle.loads(path.read_bytes()))
