"""What is made once and kept: a Python that has FAISS, and the sets. Remove one to renew it."""

import shutil
import sys
from pathlib import Path

from harness.engines.engine import DRIVER_SOURCES, Folders
from harness.engines.toolchain import run_tool
from harness.machine import proc_value
from harness.report import progress
from harness.vectors.sets import VectorSet

SOURCES = DRIVER_SOURCES / "vectors"
REQUIREMENTS = SOURCES / "requirements.txt"
# FAISS's own OpenBLAS falls back to SSE3 on a processor that is newer than itself.
BLAS_KERNELS = {"avx512f": "SkylakeX", "avx2": "Haswell"}


def python_with_faiss(folders: Folders) -> Path:
    venv = folders.cache / "vectors-venv"
    installed = venv / REQUIREMENTS.name
    if not installed.exists() or installed.read_bytes() != REQUIREMENTS.read_bytes():
        progress("installing FAISS and the sentence model's runtime, once")
        run_tool([sys.executable, "-m", "venv", "--clear", venv])
        run_tool([venv / "bin" / "pip", "install", "--quiet", "--requirement", REQUIREMENTS])
        shutil.copy(REQUIREMENTS, installed)
    return venv / "bin" / "python"


def script_command(folders: Folders, script: str, name: str) -> list[str | Path]:
    flags = proc_value(Path("/proc/cpuinfo"), "flags").split()
    blas = [f"OPENBLAS_CORETYPE={name}" for flag, name in BLAS_KERNELS.items() if flag in flags]
    python = python_with_faiss(folders)
    return ["env", *blas[:1], python, "-B", SOURCES / script, all_sets(folders), name]


def all_sets(folders: Folders) -> Path:
    return folders.cache / "vectors"


def made_by(folders: Folders, script: str, name: str, *arguments: Path) -> Path:
    folder = all_sets(folders) / name
    if not folder.exists():
        progress(f"making the vectors of {name}, once")
        run_tool([*script_command(folders, script, name), *arguments])
    return folder


def set_folder(folders: Folders, vectors: VectorSet) -> Path:
    if vectors.signs_of:
        set_folder(folders, vectors.signs_of)
    return made_by(folders, "make_set.py", vectors.name)
