"""Builds a driver in Rust for this processor, with a compiler that is new enough."""

import filecmp
import os
import shutil
from pathlib import Path

from harness.engines.engine import DRIVER_SOURCES
from harness.engines.toolchain import find_tool, install_with_micromamba, run_tool
from harness.failure import BenchError
from harness.report import progress

COMMON_CRATE = "rust-common"


def cargo_folders(cache: Path) -> list[Path]:
    toolchains = sorted(cache.glob("rustup/toolchains/*/bin"))
    return [Path.home() / ".cargo" / "bin", cache / "rust" / "bin", *toolchains]


def install_rust(cache: Path, version: str) -> None:
    """Into the cache, which leaves the user's own toolchains as they are."""
    if not shutil.which("rustup"):
        remedy = f"a peer needs Rust {version} or later: install rustup"
        install_with_micromamba(f"rust>={version}", cache / "rust", remedy)
        return
    progress(f"installing Rust {version} with rustup, once")
    command = ["rustup", "toolchain", "install", version, "--profile=minimal", "--no-self-update"]
    run_tool(command, os.environ | {"RUSTUP_HOME": str(cache / "rustup")})


def find_cargo(cache: Path, least: tuple[int, ...]) -> Path:
    version = ".".join(map(str, least))
    if not find_tool("cargo", least, cargo_folders(cache)):
        install_rust(cache, version)
    if cargo := find_tool("cargo", least, cargo_folders(cache)):
        return cargo
    raise BenchError(f"Rust {version} was installed in {cache}, but its cargo does not run")


def copy_if_changed(source: str, destination: str) -> None:
    """Cargo goes by the time of change, so that must be new exactly when the contents are."""
    if not os.path.exists(destination) or not filecmp.cmp(source, destination, shallow=False):
        shutil.copyfile(source, destination)


def crate_sources(name: str) -> list[Path]:
    return [DRIVER_SOURCES / COMMON_CRATE, DRIVER_SOURCES / name]


def build_driver(cache: Path, name: str, least_rust: tuple[int, ...]) -> Path:
    # Cargo writes its lock file beside the manifest, so it is given a copy.
    crates = cache / "crates"
    for source in crate_sources(name):
        copy = crates / source.name
        shutil.copytree(source, copy, copy_function=copy_if_changed, dirs_exist_ok=True)
    cargo = find_cargo(cache, least_rust)
    target = crates / name / "target"
    environment = os.environ | {
        "PATH": f"{cargo.parent}{os.pathsep}{os.environ['PATH']}",
        "RUSTFLAGS": "-C target-cpu=native",
        "CARGO_TARGET_DIR": str(target),
    }
    program = target / "release" / f"bench-{name}"
    if not program.exists():
        progress(f"building {program.name}, which takes some minutes once")
    manifest = crates / name / "Cargo.toml"
    run_tool([cargo, "build", "--release", "--manifest-path", manifest], environment)
    return program
