"""Gives parts of an index another format version, with checksums that fit."""

import ctypes
import struct

import layout

VERSION_OFFSET = 8
RING_TICK_OFFSET = 48
PAGE_BYTES = 65_536
MANIFEST_CHECKSUM_OFFSET = 96

_xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
_xxh3.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
_xxh3.restype = ctypes.c_uint64


def xxh3(data, seed):
    return _xxh3(bytes(data), len(data), seed)


def view_of(files, extent):
    return memoryview(files[extent.file])[extent.start : extent.end]


def set_version(data, version):
    struct.pack_into("<I", data, VERSION_OFFSET, version)


def sum_record(record):
    struct.pack_into("<Q", record, 16, xxh3(record[24:], xxh3(record[:16], 0)))


def sum_artifact(artifact):
    (payload_bytes,) = struct.unpack("<Q", artifact[-16:-8])
    paged = artifact[: layout.ENVELOPE_HEADER_BYTES + payload_bytes]
    for page, start in enumerate(range(0, len(paged), PAGE_BYTES)):
        checksum = xxh3(paged[start : start + PAGE_BYTES], page)
        struct.pack_into("<Q", artifact, len(paged) + 8 * page, checksum)
    artifact[-8:] = struct.pack("<Q", xxh3(artifact[len(paged) : -16], payload_bytes))


def newest_records(files):
    return [view_of(files, each) for each in layout.records(files, layout.journals(files)[-1])]


def mark_ring(files, version):
    set_version(files["ring"], version)


def tick_ring(files):
    (tick,) = struct.unpack_from("<I", files["ring"], RING_TICK_OFFSET)
    struct.pack_into("<I", files["ring"], RING_TICK_OFFSET, tick + 1)


def mark_records(records, version):
    for record in records:
        set_version(record, version)
        sum_record(record)


def mark_journal(files, version):
    mark_records(newest_records(files), version)


def mark_last_record(files, version):
    mark_records(newest_records(files)[-1:], version)


def mark_manifest(files, version):
    manifest = view_of(files, next(layout.live_artifacts(files)))
    old_checksum = bytes(manifest[-8:])
    set_version(manifest, version)
    sum_artifact(manifest)
    for record in newest_records(files):
        reference = record[MANIFEST_CHECKSUM_OFFSET : layout.RECORD_HEADER_BYTES]
        if reference == old_checksum:
            reference[:] = manifest[-8:]
        sum_record(record)


def forged(files, marks, version):
    copies = {name: bytearray(data) for name, data in files.items()}
    for mark in marks:
        mark(copies, version)
    return copies
