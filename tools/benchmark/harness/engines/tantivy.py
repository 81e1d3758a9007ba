"""Tantivy, built for this processor with link-time optimisation."""

import filecmp
import os
import shutil
from pathlib import Path

from harness.driver import Driver
from harness.engines.engine import DRIVER_SOURCES, Engine, Folders
from harness.engines.toolchain import find_tool, install_with_micromamba, run_tool
from harness.report import progress

LEAST_RUST = (1, 88)


def find_cargo(cache: Path) -> Path:
    prefix = cache / "rust"
    cargo = find_tool("cargo", LEAST_RUST, [Path.home() / ".cargo" / "bin", prefix / "bin"])
    if cargo:
        return cargo
    version = ".".join(map(str, LEAST_RUST))
    remedy = f"Tantivy needs Rust {version} or later: install it with rustup"
    install_with_micromamba(f"rust>={version}", prefix, remedy)
    return prefix / "bin" / "cargo"


def copy_if_changed(source: str, destination: str) -> None:
    """Cargo goes by the time of change, so that must be new exactly when the contents are."""
    if not os.path.exists(destination) or not filecmp.cmp(source, destination, shallow=False):
        shutil.copyfile(source, destination)


class TantivyDriver(Driver):
    def version(self) -> str:
        """Tantivy says "tantivy v1.2.3, index_format v4"."""
        return super().version().removeprefix("tantivy v").partition(",")[0]


class Tantivy(Engine):
    name = "Tantivy"
    thread_choices = (1, 2)

    def __init__(self, folders: Folders) -> None:
        # Cargo writes its lock file beside the manifest, so it is given a copy.
        crate = folders.cache / "tantivy"
        shutil.copytree(
            DRIVER_SOURCES / "tantivy", crate, copy_function=copy_if_changed, dirs_exist_ok=True
        )
        cargo = find_cargo(folders.cache)
        environment = os.environ | {
            "PATH": f"{cargo.parent}{os.pathsep}{os.environ['PATH']}",
            "RUSTFLAGS": "-C target-cpu=native",
            "CARGO_TARGET_DIR": str(crate / "target"),
        }
        self.program = crate / "target" / "release" / "bench-tantivy"
        if not self.program.exists():
            progress("building Tantivy, which takes a few minutes once")
        run_tool(
            [cargo, "build", "--release", "--manifest-path", crate / "Cargo.toml"], environment
        )

    def start(self) -> Driver:
        return TantivyDriver(self.name, [self.program])
