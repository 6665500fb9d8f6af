"""The folder in which a long run keeps its finished samples, so that it can resume."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.errors import InputError
from phasediag.files import PathLike, check_stamp, output_folder, plain, stamp, write_json
from phasediag.simulation.experiment import Experiment, Measurement

FORMAT_VERSION = 1


class Folder:
    """`run.json`, which says what is being simulated, and one JSON file per finished sample."""

    def __init__(self, path: PathLike, run: Mapping[str, Any]) -> None:
        """Create the folder, or open it if it belongs to this very `run`."""
        self._path = output_folder(path)
        manifest = self._path / "run.json"
        record = plain(stamp("run", FORMAT_VERSION) | dict(run))
        if manifest.exists():
            self._require_same(record, manifest)
        elif any(self._path.glob("sample-*.json")):
            raise InputError(
                f"the folder {str(path)!r} has samples but no run.json to say whose they are. "
                "Name a new folder."
            )
        else:
            write_json(manifest, record, indent=1)

    def _require_same(self, wanted: dict[str, Any], manifest: Path) -> None:
        found = _read(manifest)
        if found.get("format") == wanted["format"]:
            check_stamp(found, "run", FORMAT_VERSION, manifest)
        if different := _differences(wanted, found):
            cause = "its run.json is not a run's" if "format" in different else None
            raise self._refusal(cause or "they differ in " + ", ".join(different))

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"the folder {str(self._path)!r} belongs to a different run: {cause}. "
            "Repeat the first command exactly, or name a new folder."
        )

    def load(self, name: str, experiment: Experiment) -> Measurement | None:
        """The finished sample, or None if its file is missing, damaged or another sample's."""
        record = _read(self._file(name))
        header = plain(_header(experiment))
        if record.keys() != {*header, *Measurement._fields}:
            return None
        check_stamp(record, "sample", FORMAT_VERSION, self._file(name))
        different = _differences(header, record)
        if different == ["order"]:
            raise self._refusal("its chains were started from another theory's state")
        if different:
            return None
        values = (record[field] for field in Measurement._fields)
        return Measurement._make(np.array(x) if isinstance(x, list) else x for x in values)

    def save(self, name: str, experiment: Experiment, measurement: Measurement) -> None:
        """Keep a finished sample. JSON holds every digit, so resuming changes no result."""
        write_json(self._file(name), _header(experiment) | measurement._asdict())

    def _file(self, name: str) -> Path:
        return self._path / f"sample-{name}.json"


def _header(experiment: Experiment) -> dict[str, Any]:
    return stamp("sample", FORMAT_VERSION, experiment.seed) | {
        "machine": experiment.machine.to_dict(),
        "size": experiment.size,
        "order": experiment.order,
    }


def _differences(wanted: dict[str, Any], found: dict[str, Any]) -> list[str]:
    return [
        k for k, value in wanted.items() if not k.endswith("_version") and found.get(k) != value
    ]


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
