"""The finished samples of a verification, kept in its folder."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.files import check_stamp, plain, stamp, write_json
from phasediag.folder import RunFolder
from phasediag.simulation.experiment import Experiment, Measurement


class SampleFolder(RunFolder):
    """`run.json` says what is being simulated, and each finished sample is one JSON file."""

    kind, version, manifest, work = "run", 1, "run.json", "sample-*.json"

    def claim(self) -> None:
        write_json(self.path / self.manifest, stamp(self.kind, self.version) | self.run, indent=1)

    def read_manifest(self) -> dict[str, Any]:
        return json.loads((self.path / self.manifest).read_bytes())

    def load(self, name: str, experiment: Experiment) -> Measurement | None:
        """The finished sample, or None if its file is missing, damaged or another sample's."""
        wanted = plain(_identity(experiment))
        try:
            record = json.loads(self._file(name).read_bytes())
            different = [key for key, value in wanted.items() if record[key] != value]
            values = [record[field] for field in Measurement._fields]
        except (OSError, ValueError, KeyError, TypeError):
            return None
        check_stamp(record, "sample", self.version, self._file(name))
        if different == ["order"]:
            raise self.refusal(
                "a different run: its chains were started from another theory's state"
            )
        if different:
            return None
        return Measurement._make(np.array(x) if isinstance(x, list) else x for x in values)

    def save(self, name: str, experiment: Experiment, measurement: Measurement) -> None:
        """Keep a finished sample. JSON holds every digit, so resuming changes no result."""
        header = stamp("sample", self.version) | _identity(experiment)
        write_json(self._file(name), header | measurement._asdict())

    def _file(self, name: str) -> Path:
        return self.path / f"sample-{name}.json"


def _identity(experiment: Experiment) -> dict[str, Any]:
    """What tells one sample of a run from the others."""
    return {
        "seed": experiment.seed,
        "machine": experiment.machine.to_dict(),
        "size": experiment.size,
        "order": experiment.order,
    }
