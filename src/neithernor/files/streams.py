"""A file or a pipe as bytes or lines that can be read more than once."""

import io
import os
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from neithernor.errors import RunError
from neithernor.files.rows import TOO_LONG
from neithernor.limits import MAX_ROW_CHARACTERS

_UNDECODED = re.compile("[\ud800-\udfff]")
_LONGEST_LINE = MAX_ROW_CHARACTERS + len("\r\n")


class Input:
    def __init__(self, source: str | Path, encoding: str) -> None:
        self.path, self.encoding = Path(source), encoding
        self.name = "standard input" if str(source) == "-" else self.path.name or str(source)
        self.not_text = (
            f"it is not {encoding} text; save the file as UTF-8, or name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        )
        try:
            if str(source) == "-":
                self._keep(sys.stdin.buffer)
            with self.path.open("rb") as file:
                if not file.seekable():
                    self._keep(file)
        except OSError as error:
            raise RunError(f"cannot read {source}: {error.strerror}; check the path") from None

    def _keep(self, pipe: BinaryIO) -> None:
        try:
            descriptor, name = tempfile.mkstemp(self.path.suffix)
            self.path = Path(name)
            weakref.finalize(self, self.path.unlink, missing_ok=True)
            with os.fdopen(descriptor, "wb") as copy:
                shutil.copyfileobj(pipe, copy)
        except OSError as error:
            raise RunError(
                f"cannot keep a copy of {self.name} in {tempfile.gettempdir()}: {error.strerror}; "
                "give a file, or set TMPDIR to a folder with room"
            ) from None

    @contextmanager
    def bytes(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise RunError(f"cannot read {self.name}: {error}; check the file") from None

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Opens the file as text. Bad bytes become surrogates, and so fail only their own row."""
        with self.bytes() as file:
            try:
                text = io.TextIOWrapper(file, self.encoding, "surrogateescape", newline="")
            except LookupError:
                raise RunError(f"--encoding {self.encoding} is unknown; try cp1252") from None
            try:
                yield text
            except UnicodeError:
                raise RunError(f"{self.name}: {self.not_text}") from None

    def lines(self) -> Iterator[str]:
        """Yields each line. One past the size limit is cut, but `fault` still reports it."""
        with self.text() as text:
            if text.read(1) != "\ufeff":
                text.seek(0)
            while line := text.readline(_LONGEST_LINE):
                rest = line
                while rest and not rest.endswith(("\n", "\r")):
                    rest = text.readline(_LONGEST_LINE)
                yield line

    def fault(self, row: str) -> str | None:
        if len(row) > MAX_ROW_CHARACTERS and len(row.rstrip("\r\n")) > MAX_ROW_CHARACTERS:
            return TOO_LONG
        return None if row.isascii() or not _UNDECODED.search(row) else self.not_text


def printable(text: str) -> str:
    return _UNDECODED.sub("\ufffd", text)
