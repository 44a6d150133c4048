"""Converts a model on its first use, and keeps the result beside the score cache."""

import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
import weakref
from functools import cached_property
from pathlib import Path

from platformdirs import user_cache_path

from neithernor.backends.checkpoint import Checkpoint
from neithernor.errors import RunError, first_line, warn

# Each names a conversion, on disk and in cache keys. Change it with any of its arithmetic.
T5_FORM = "t5-v1"
EMBEDDER_FORM = "bert-v1"

_MANIFEST = "manifest.json"


def default_folder() -> Path:
    return Path(os.environ.get("NEITHERNOR_CACHE") or user_cache_path("neithernor"))


class StoredModel:
    def __init__(self, checkpoint: Checkpoint, form: str, cache: Path | None) -> None:
        self._checkpoint = checkpoint
        self._form = form
        models = os.environ.get("NEITHERNOR_MODELS") or (cache or default_folder()) / "models"
        # A folder's new weights replace its old ones, but a profile may pin any hub revision.
        source = checkpoint.revision if checkpoint.on_hub else checkpoint.folder.resolve()
        digest = hashlib.sha256(os.fsencode(source)).hexdigest()[:12]
        name = re.sub(r"[^\w-]", "", Path(checkpoint.name).name, flags=re.ASCII)[:40]
        self._home = Path(models).expanduser() / f"{name}-{digest}-{form}"

    @cached_property
    def folder(self) -> Path:
        """Where the files are, whole and up to date, for as long as this object lives."""
        if self._is_sound():
            return self._home
        try:
            self._replace()
        except OSError as error:
            warn(
                f"cannot keep the converted model in {self._home.parent} "
                f"({error.strerror or error}), so every run converts it again. Set "
                "NEITHERNOR_MODELS to a writable folder with free space"
            )
            return self._temporary()
        return self._home

    def _is_sound(self) -> bool:
        try:
            return (self._home / _MANIFEST).read_bytes() == self._manifest(self._home)
        except OSError:
            return False

    def _manifest(self, folder: Path) -> bytes:
        import xxhash

        checksums = {}
        for path in sorted(set(folder.iterdir()) - {folder / _MANIFEST}):
            if not path.name.startswith("."):  # left by a file manager
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, xxhash.xxh3_64)
                checksums[path.name] = digest.hexdigest()
        manifest = {"form": self._form, "revision": self._checkpoint.revision, "xxh3": checksums}
        return json.dumps(manifest, indent=1).encode()

    def _replace(self) -> None:
        from filelock import FileLock, Timeout

        self._home.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._home.with_suffix(".lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            print(f"Waiting for another run to convert {self._checkpoint.name}", file=sys.stderr)
            lock.acquire()
        partial = self._home.with_suffix(".partial")
        try:
            if self._is_sound():
                return
            shutil.rmtree(partial, ignore_errors=True)  # left by a killed run
            partial.mkdir()
            self._write(partial)
            (partial / _MANIFEST).write_bytes(self._manifest(partial))
            shutil.rmtree(self._home, ignore_errors=True)
            partial.rename(self._home)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
            lock.release()

    def _temporary(self) -> Path:
        try:
            folder = Path(tempfile.mkdtemp(prefix="neithernor-"))
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            self._write(folder)
        except OSError as error:
            raise RunError(
                f"cannot write the converted {self._checkpoint.name}: {first_line(error)}. "
                "Free some disk space, or set NEITHERNOR_MODELS to a folder on another disk"
            ) from None
        return folder

    def _write(self, folder: Path) -> None:
        from neithernor.backends.onnx.conversion import convert

        self._checkpoint.fetch(weights=True)
        print(f"Converting {self._checkpoint.name} to int8 for its first use", file=sys.stderr)
        convert(self._checkpoint, folder)
