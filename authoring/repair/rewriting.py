"""Puts new source into an eval file, and leaves the rest of it as it was."""

import codecs
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from sandbox.evals.files import toml_value


def rewrite(path: Path, sources: Mapping[str, str]) -> None:
    """Replace fields atomically. Comments, order, line ends and a byte order mark all stay."""
    path = path.resolve()
    data = path.read_bytes()
    document = tomlkit.parse(data.decode("utf-8-sig"))
    line_end = "\r\n" if b"\r\n" in data else "\n"
    for field, source in sources.items():
        document[field] = tomlkit.value(toml_value(source).replace("\n", line_end))
    encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        new = Path(folder, path.name)
        new.write_bytes(document.as_string().encode(encoding))
        shutil.copymode(path, new)
        os.replace(new, path)
