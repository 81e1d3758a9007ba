"""Where the fixtures lie, and how their files are packed."""

import io
import tarfile
from pathlib import Path

FOLDER = Path(__file__).parent / "fixtures"


def archive_of(version):
    return FOLDER / f"format-{version}.tar.xz"


def model_of(version):
    return FOLDER / f"format-{version}.json.xz"


def pack(files, version):
    """With no owners and no times."""
    with tarfile.open(archive_of(version), "w:xz") as archive:
        for name, data in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))


def files_of(version):
    with tarfile.open(archive_of(version)) as archive:
        return {entry.name: archive.extractfile(entry).read() for entry in archive}


def write_files(files, index):
    index.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (index / name).write_bytes(data)
