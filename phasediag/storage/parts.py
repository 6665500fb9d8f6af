"""The finished parts of a scan, kept in its folder."""

import hashlib
import math
import re
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phasediag import __version__
from phasediag.arrays import Array
from phasediag.errors import AccuracyWarning
from phasediag.runtime.files import PathLike, output_folder, to_json, write_json, write_npz
from phasediag.runtime.folder import RunFolder
from phasediag.storage.likeness import alike, alike_machines, alike_sketches, sketch

SET_ASIDE = "set-aside"
"""The subfolder for the files of a run that cannot be told from this one, nor shown to be it."""


class PartKey(NamedTuple):
    """A part's file, and a digest of its run and of all that it was computed from."""

    path: Path
    digest: str


class PartFolder(RunFolder):
    """`run.json` says what is being scanned, and each finished part is one file of plain arrays.

    The folder belongs to a scan, whichever release runs it and whatever its round-off. But parts
    hold the solver's own unknowns, so they serve only the release and the exact numbers that made
    them. The manifest's `checksum` covers those. If it alone differs, the scan begins again here.

    Args:
        path: The folder.
        axes: The values of each axis.
        run: All else that says which scan this is.
        exact: Whatever tells the machines from any others, to the last digit.
    """

    kind, version, manifest, work = "scan-run", 2, "run.json", "part-*.npz"

    def __init__(
        self, path: PathLike, axes: Mapping[str, Array], run: Mapping[str, Any], exact: Any
    ) -> None:
        self._axes, self._found, self._unsure = axes, dict[str, Any](), False
        checksum = hashlib.sha256(to_json([__version__, list(axes), run, exact]).encode())
        for values in axes.values():
            checksum.update(values.data)
        self._checksum = checksum.hexdigest()
        sketches = [{"name": k, "points": len(v), "sketch": sketch(v)} for k, v in axes.items()]
        super().__init__(path, {"axes": sketches, **run, "checksum": self._checksum})
        if self._found and (self._other_release or self._found.get("checksum") != self._checksum):
            self._begin_again()

    def read_manifest(self) -> dict[str, Any]:
        self._found = super().read_manifest()
        return self._found

    @property
    def _other_release(self) -> bool:
        return self._found.get("phasediag_version") != __version__

    def matches(self, name: str, stored: Any) -> bool:
        own, first_format = self.run[name], self._found["format_version"] == 1
        match name:
            case "axes" if first_format:
                return len(stored) == len(own) and all(map(self._may_be_axis, stored, self._axes))
            case "machines" if first_format:  # It is a hash of the solver's own parameters.
                self._unsure, varied = True, self.run["family"]["varied"]
                return bool(stored) and self._found["family"]["varied"] == varied
            case "machines":
                return stored is not None and alike_sketches(stored, own)
            case "machine":
                return alike_machines(stored, own)
            case "family":
                return stored is not None and alike_machines(stored["example"], own["example"])
            case "variables":
                both_all = self._found.get("all_variables") and self.run["all_variables"]
                return stored == own or both_all or (self._other_release and {*stored} < {*own})
            case "all_variables" | "checksum":
                return True
        return alike(stored, own)

    def _may_be_axis(self, text: str, name: str) -> bool:
        """Whether an axis of format 1, with only its rounded ends and a hash, may be this one."""
        if not (parts := re.fullmatch(r"(?s)(.+): (\d+) from (\S+) to (\S+), (\w+)", text)):
            raise ValueError(f"it has the axis {text!r:.60}")
        own, ends = self._axes[name], (float(parts[3]), float(parts[4]))
        if (parts[1], int(parts[2])) != (name, len(own)):
            return False
        guesses = [own, np.linspace(*ends, len(own))]
        if min(ends) > 0:
            guesses.append(np.geomspace(*ends, len(own)))
        for values in guesses:
            if hashlib.sha256(values.data).hexdigest()[:12] == parts[5]:
                return alike(sketch(values), sketch(own))
        self._unsure = True
        return all(
            math.isclose(end, value, rel_tol=1e-5, abs_tol=1e-12)
            for end, value in zip(ends, own[[0, -1]], strict=True)
        )

    def _begin_again(self) -> None:
        """The manifest is replaced last, so that a run which is stopped here ends this later."""
        if parts := list(self.path.glob(self.work)):
            warnings.warn(self._notice(len(parts)), AccuracyWarning, stacklevel=4)
        if parts and self._unsure:
            aside = output_folder(self.path / SET_ASIDE)
            write_json(aside / self.manifest, self._found, indent=1)
            for part in parts:
                part.replace(aside / part.name)
        for part in parts:
            part.unlink(missing_ok=True)
        self.claim()

    def _notice(self, count: int) -> str:
        if self._other_release:
            cause = f"are from phasediag {self._found.get('phasediag_version')!s:.40}"
        elif self._found.get("variables") != self.run["variables"]:
            cause = "hold other variables"
        else:
            cause = "are for values that differ from these by round-off"
        start = f"{count:,} part(s) in {str(self.path)!r} {cause}. They are computed again"
        if not self._unsure:
            return f"{start}, and replaced."
        return (
            f"{start}. Their {self.manifest} says too little to be sure that they are this scan's, "
            f"so they are moved to {str(self.path / SET_ASIDE)!r}, which you may delete."
        )

    def key(self, name: str, inputs: Mapping[str, Any]) -> PartKey:
        """What tells a part from all others."""
        digest = hashlib.sha256(to_json([self._checksum, name]).encode())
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
        write_npz(key.path, {"digest": key.digest, **result})
