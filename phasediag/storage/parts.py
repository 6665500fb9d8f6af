"""The finished parts of a scan, kept in its folder."""

import hashlib
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phasediag.runtime.files import atomic, to_json
from phasediag.runtime.folder import RunFolder


class PartKey(NamedTuple):
    """A part's file, and a digest of its run and of all that it was computed from."""

    path: Path
    digest: str


class PartFolder(RunFolder):
    """`run.json` says what is being scanned, and each finished part is one file of plain arrays."""

    kind, version, manifest, work = "scan-run", 1, "run.json", "part-*.npz"

    def key(self, name: str, inputs: Mapping[str, Any]) -> PartKey:
        """What tells a part from all others."""
        digest = hashlib.sha256(to_json([self.run, name]).encode())
        for array in inputs.values():
            digest.update(array.tobytes())
        return PartKey(self.path / f"part-{name}.npz", digest.hexdigest())

    def load(self, key: PartKey) -> dict[str, Any] | None:
        """What a part's file holds, or None if it is missing, damaged or another part's."""
        try:
            with key.path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as npz:
                arrays = dict(npz)
        except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None
        return arrays if str(arrays.pop("digest", "")) == key.digest else None

    def save(self, key: PartKey, result: Mapping[str, Any]) -> None:
        """Keep a finished part, with every digit."""
        with atomic(key.path) as scratch:
            np.savez(scratch, digest=key.digest, **result)
