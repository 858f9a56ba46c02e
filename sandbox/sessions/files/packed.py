"""Unpacks gzip and Zstandard, and the zip archives in which Inspect keeps its logs."""

import gzip
import io
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from sandbox import limits
from sandbox.sessions.files.values import (
    GZIP_START,
    ZIP_START,
    ZSTD_START,
    Value,
    decoded_value,
    values_in,
)
from sandbox.sessions.parse import BadSession

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError, ZstdFile
else:
    from backports.zstd import ZstdError, ZstdFile, zipfile

_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
# `zipfile` unpacks all the Zstandard that it reads at once, so it must be given little at a time.
_PIECE_BYTES = 4 * limits.KIB
# A server unpacks no more than this, and so never writes unmasked content to disk.
_IN_MEMORY_BYTES = 64 * limits.MIB
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError, ValueError)


def unpacked_values(file: IO[bytes], named_as_lines: bool, most_bytes: int) -> Iterator[Value]:
    """Give the values of a packed file, which may unpack to `most_bytes`."""
    try:
        if _is_archive(file):
            yield from _samples(file, most_bytes)
            return
        # All is unpacked first, so that a file that is cut short gives no part of a session.
        with io.BytesIO() if most_bytes <= _IN_MEMORY_BYTES else tempfile.TemporaryFile() as plain:
            if not decompress(file, plain, most_bytes):
                raise _too_large(most_bytes)
            if _is_archive(plain):
                yield from _samples(plain, most_bytes)
            else:
                yield from values_in(plain, named_as_lines)
    except BadSession as error:
        yield Value(None, 0, error.copy())


def unpacked_parts(data: bytes, most_bytes: int) -> Iterator[bytes]:
    """Give the bytes that `unpacked_values` would decode. Faults are left for it to report."""
    if data.startswith((GZIP_START, ZSTD_START)):
        try:
            if not decompress(io.BytesIO(data), plain := io.BytesIO(), most_bytes):
                return
        except BadSession:
            return
        data = plain.getvalue()
    if not data.startswith(ZIP_START):
        yield data
        return
    with suppress(BadSession):
        archive, members = _log_in(io.BytesIO(data), most_bytes)
        for member in members:
            with suppress(BadSession):
                yield _content(archive, member)


def _is_archive(file: IO[bytes]) -> bool:
    start = file.read(len(ZIP_START))
    file.seek(0)
    return start == ZIP_START


def decompress(packed: IO[bytes], plain: IO[bytes], most_bytes: int) -> bool:
    """Unpack gzip or Zstandard, and tell whether it took no more than `most_bytes`.

    Raises BadSession if it is damaged.
    """
    is_gzip = packed.read(len(GZIP_START)) == GZIP_START
    packed.seek(0)
    try:
        with gzip.open(packed) if is_gzip else ZstdFile(packed) as source:
            while piece := source.read(limits.MIB):
                plain.write(piece)
                if plain.tell() > most_bytes:
                    return False
    except (gzip.BadGzipFile, EOFError, zlib.error, ZstdError) as error:
        kind = "gzip" if is_gzip else "zstd"
        raise BadSession(f"the {kind} file is damaged or cut short: {error}") from None
    plain.seek(0)
    return True


def _too_large(most_bytes: int) -> BadSession:
    return BadSession(f"it unpacks to more than the limit of {most_bytes // limits.MIB:,} MiB")


def _log_in(file: IO[bytes], most_bytes: int) -> tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]:
    """Open an Inspect archive, and return it with its header and then its samples."""
    try:
        archive = zipfile.ZipFile(file)
    except _ZIP_FAULTS as error:
        raise BadSession(f"the zip archive is damaged or cut short: {error}") from None
    # A sample that was run again is there twice, and the later one counts.
    members = {member.filename: member for member in archive.infolist()}
    start = members.get("_journal/start.json") or members.get("header.json")
    if not start:
        raise BadSession("a zip archive is read only if it is a log of Inspect's; unpack this one")
    samples = [m for name, m in members.items() if name.startswith("samples/") and not m.is_dir()]
    if any(member.filename.endswith("/sample.json") for member in samples):
        raise BadSession(
            "this log of Inspect's was converted to chunked samples; give the original"
        )
    if sum(member.file_size for member in [start, *samples]) > most_bytes:
        raise _too_large(most_bytes)
    return archive, [start, *samples]


def _samples(file: IO[bytes], most_bytes: int) -> Iterator[Value]:
    """Give each sample of an Inspect archive as a log of its own, in Inspect's JSON form."""
    archive, (start, *samples) = _log_in(file, most_bytes)
    header = _member(archive, start)
    if not isinstance(header, dict):
        raise (
            header.copy()
            if isinstance(header, BadSession)
            else BadSession("its header is no object")
        )
    if not samples:
        yield Value(None, start.file_size, header)
    for member in samples:
        sample = _member(archive, member)
        log = sample if isinstance(sample, BadSession) else header | {"samples": [sample]}
        yield Value(None, start.file_size + member.file_size, log)


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> object:
    """Return the JSON value of a member, or the BadSession that says why there is none."""
    try:
        value = decoded_value(_content(archive, member))
    except BadSession as error:
        return error.copy()
    name = ascii(member.filename[:100])
    return BadSession(f"{name}: {value}") if isinstance(value, BadSession) else value


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    name = ascii(member.filename[:100])
    if member.compress_type not in _METHODS:
        raise BadSession(f"{name} is packed with neither deflate nor Zstandard")
    if member.file_size > limits.JSON_VALUE_BYTES:
        raise BadSession(f"{name}: {_too_large(limits.JSON_VALUE_BYTES)}")
    try:
        with archive.open(member) as source:
            return b"".join(iter(lambda: source.read(_PIECE_BYTES), b""))
    except _ZIP_FAULTS as error:
        raise BadSession(f"{name} is damaged: {error}") from None
