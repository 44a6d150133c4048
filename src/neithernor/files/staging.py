"""Atomic output: a file is written under another name, and renamed when it is complete."""

import errno
import glob
import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from neithernor.errors import RunError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")
_PARTIAL = ".partial"
# On Windows a file inherits a private folder's permissions, and keeps them when it is moved out.
_FOLDER_MODE = 0o777 if os.name == "nt" else 0o700


def is_stdout(path: Path | None) -> bool:
    return path is None or str(path) in ("-", "/dev/stdout")


@contextmanager
def open_binary(
    path: Path | None, inputs: Sequence[str | Path]
) -> Iterator[tuple[BinaryIO, Path | None]]:
    """Opens an output. Yields its stream and, for a real file, a temporary folder beside it."""
    # Any error but a full disk may come from the caller's own work, and is left as it is.
    with _explaining_errors(path, only_full_disk=True):
        if path is None or is_stdout(path):
            with _stdout(inputs) as stream:
                yield stream, None
        elif device := _open_device(path, inputs):
            with _closing(device):
                yield device, None
        else:
            with _staged(path) as staged:
                yield staged


def _open_device(path: Path, inputs: Sequence[str | Path]) -> BinaryIO | None:
    """Opens a device or a pipe, which is written in place. None for an ordinary file."""
    with _explaining_errors(path):
        if not path.exists():
            return None
        _refuse_inputs(str(path), path.stat(), inputs)
        return path.open("ab") if not path.is_file() or _DESCRIPTOR.fullmatch(str(path)) else None


@contextmanager
def _stdout(inputs: Sequence[str | Path]) -> Iterator[BinaryIO]:
    sys.stdout.flush()
    try:
        descriptor = sys.stdout.fileno()
    except OSError:
        yield sys.stdout.buffer
        return
    _refuse_inputs("standard output", os.fstat(descriptor), inputs)
    # A buffer of our own, so that Python does not try again at exit what could not be written.
    with _closing(stream := open(descriptor, "wb", closefd=False)):
        yield stream


@contextmanager
def _staged(path: Path) -> Iterator[tuple[BinaryIO, Path]]:
    from filelock import FileLock

    with _explaining_errors(path):
        target = Path(os.path.realpath(path))
        with suppress(FileNotFoundError):
            target.open("r+b").close()  # so that a locked file is refused before any work
        prefix = f".{target.name[:50]}."
        folder = target.with_name(f"{prefix}{secrets.token_hex(8)}{_PARTIAL}")
        folder.mkdir(_FOLDER_MODE)
    try:
        # The lock dies with the process, which tells a killed run's folder from a live one's.
        with FileLock(folder / "lock"), _closing((folder / "data").open("wb")) as stream:
            _remove_abandoned(target.parent.glob(f"{glob.escape(prefix)}*{_PARTIAL}"), folder)
            yield stream, folder
            with _explaining_errors(path):
                stream.flush()
                os.fsync(stream.fileno())
                stream.close()
                with suppress(OSError):
                    shutil.copymode(target, folder / "data")
                (folder / "data").replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(folders: Iterator[Path], own: Path) -> None:
    from filelock import FileLock

    for folder in folders:
        with suppress(OSError):
            # A run makes its data file only once it holds its lock.
            if folder != own and (folder / "data").exists():
                with FileLock(folder / "lock", blocking=False):
                    pass
                shutil.rmtree(folder)


def _refuse_inputs(name: str, output: os.stat_result, inputs: Sequence[str | Path]) -> None:
    if not stat.S_ISREG(output.st_mode):
        return
    for source in inputs:
        with suppress(OSError, ValueError):
            read = os.fstat(sys.stdin.fileno()) if str(source) == "-" else Path(source).stat()
            if os.path.samestat(read, output):
                raise RunError(f"{name} would overwrite the input; choose another output")


@contextmanager
def _closing(stream: BinaryIO) -> Iterator[BinaryIO]:
    """Closes the stream, without letting a failure to close hide an earlier error or Ctrl-C."""
    try:
        yield stream
    except BaseException:
        with suppress(OSError):
            stream.close()
        raise
    stream.close()


@contextmanager
def _explaining_errors(path: Path | None, only_full_disk: bool = False) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            remedy = "free some space or choose another output, then run the same command again"
        elif only_full_disk:
            raise
        elif path and isinstance(error, FileNotFoundError):
            remedy = f"there is no folder {path.parent}, so make it"
        elif isinstance(error, PermissionError):  # as Windows says while Excel holds the file
            remedy = "if it is open in another program, close it there, or choose another output"
        else:
            remedy = "choose another output"
        name = "standard output" if is_stdout(path) else path
        cause = os.strerror(error.errno) if error.errno else error
        raise RunError(f"cannot write {name}: {cause}; {remedy}") from None
