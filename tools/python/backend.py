"""What pip calls to make a wheel (PEP 517). It compiles the checkout that this file lies in.

With the setting build-dir=FOLDER it compiles nothing, and packs what Meson has built there.
"""

import base64
import hashlib
import json
import os
import shutil
import stat
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = "python-package"
# The extension keeps to the stable interface of Python 3.11, so one wheel serves every later one.
TAG = "cp311-abi3-" + sysconfig.get_platform().replace("-", "_")
REMEDY = "docs/python.md lists the packages that a build needs"


class UnsupportedOperation(Exception):
    """The name that PEP 517 gives it."""


def run(*words: str | Path) -> None:
    if not shutil.which(words[0]):
        sys.exit(f"{words[0]} is not installed; {REMEDY}")
    if subprocess.run(words, check=False).returncode != 0:
        sys.exit(f"{words[0]} failed; {REMEDY}")


def configure(build: Path) -> None:
    # The headers of the Python that is installing come before the system's.
    search = [sysconfig.get_config_var("LIBPC"), *os.getenv("PKG_CONFIG_PATH", "").split(":")]
    options = ["-Dpython=enabled", "-Dtests=disabled", "-Dtracer=disabled", "-Ddebug=false"]
    options.append("-Dpkg_config_path=" + ",".join(filter(None, search)))
    run("meson", "setup", build, HERE.parents[1], *options)


def contents_of(build: Path, stem: str) -> dict[str, Path]:
    """The package has a daemon of its own, since it cannot know where pip puts programs."""
    package = (build / "tools/python/varve").iterdir()
    return {
        **{f"varve/{path.name}": path for path in sorted(package) if path.is_file()},
        **{f"{stem}.data/scripts/{name}": build / name for name in ("varve", "varved")},
    }


def metadata_of(version: str) -> dict[str, str]:
    project = tomllib.loads((HERE / "pyproject.toml").read_text())["project"]
    return {
        "METADATA": f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {version}\n"
        f"Summary: {project['description']}\nRequires-Python: {project['requires-python']}\n",
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: varve\nRoot-Is-Purelib: false\nTag: {TAG}\n",
    }


def add(wheel: zipfile.ZipFile, name: str, data: bytes, is_program: bool = False) -> str:
    """Returns the file's line of RECORD."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFREG | (0o755 if is_program else 0o644)) << 16
    wheel.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def pack(build: Path, folder: Path) -> str:
    if not (build / "tools/python/varve/varved").is_file():
        sys.exit(f"{build}: the package is not built there; run ninja with the target {TARGET}")
    version = json.loads((build / "meson-info/intro-projectinfo.json").read_text())["version"]
    stem = f"varve-{version}"
    wheel_name = f"{stem}-{TAG}.whl"
    with zipfile.ZipFile(folder / wheel_name, "w") as wheel:
        record = ""
        for name, path in contents_of(build, stem).items():
            record += add(wheel, name, path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR))
        for name, text in metadata_of(version).items():
            record += add(wheel, f"{stem}.dist-info/{name}", text.encode())
        record_name = f"{stem}.dist-info/RECORD"
        add(wheel, record_name, f"{record}{record_name},,\n".encode())
    return wheel_name


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    if built := (config_settings or {}).get("build-dir"):
        return pack(Path(built), Path(wheel_directory))
    with tempfile.TemporaryDirectory() as scratch:
        configure(Path(scratch))
        run("ninja", "-C", scratch, TARGET)
        return pack(Path(scratch), Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    raise UnsupportedOperation("the package's source is the whole repository; build a wheel")
