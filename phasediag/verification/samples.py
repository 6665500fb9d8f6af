"""The finished samples of a verification, kept in its folder."""

import json
import operator
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.api.accuracy import warn
from phasediag.errors import InputError
from phasediag.model.machine import Machine
from phasediag.runtime.files import check_stamp, plain, stamp, write_json
from phasediag.runtime.folder import RunFolder
from phasediag.simulation.experiment import Experiment, Measurement

SAMPLE_VERSION = 2
"""Version 1 holds a q² that is too large, and no spins from which to measure it again."""


class SampleFolder(RunFolder):
    """`run.json` says what is being simulated, and each finished sample is one JSON file."""

    kind, version, manifest, work = "run", 1, "run.json", "sample-*.json"

    def matches(self, name: str, stored: Any) -> bool:
        if name != "machines":
            return super().matches(name, stored)
        own = self.run[name]
        return len(stored) == len(own) and all(map(_same_machine, stored, own))

    def load(self, experiments: Mapping[str, Experiment]) -> dict[str, Measurement]:
        """The finished samples, by name. It warns of those that are too old to be used."""
        records = {name: self._record(name, own) for name, own in experiments.items()}
        found = {name: record for name, record in records.items() if record}
        usable = {name: x for name, x in found.items() if x["format_version"] == SAMPLE_VERSION}
        if outdated := len(found) - len(usable):
            warn(
                f"{outdated:,} sample(s) in {str(self.path)!r} are from a release that "
                "overestimated q². They are simulated again from the same seeds, and replaced."
            )
        required = set(Measurement._fields) - Measurement._field_defaults.keys()
        return {name: _measurement(x) for name, x in usable.items() if x.keys() >= required}

    def _record(self, name: str, experiment: Experiment) -> dict[str, Any] | None:
        """What a sample's file holds, or None if it is missing, damaged or another sample's."""
        wanted = plain(_identity(experiment))
        try:
            record = json.loads(self._file(name).read_bytes())
            different = [
                key
                for key, value in wanted.items()
                if not (_same_machine if key == "machine" else operator.eq)(record[key], value)
            ]
        except (OSError, ValueError, KeyError, TypeError):
            return None
        check_stamp(record, "sample", SAMPLE_VERSION, self._file(name))
        if different == ["order"]:
            raise self.refusal(
                "a different run: its chains were started from another theory's state"
            )
        return None if different else record

    def save(self, name: str, experiment: Experiment, measurement: Measurement) -> None:
        """Keep a finished sample. JSON holds every digit, so resuming changes no result."""
        header = stamp("sample", SAMPLE_VERSION) | _identity(experiment)
        write_json(self._file(name), header | measurement._asdict())

    def _file(self, name: str) -> Path:
        return self.path / f"sample-{name}.json"


def _same_machine(stored: Any, own: Any) -> bool:
    """Whether two sets of keywords build one machine. An older release wrote fewer of them."""
    try:
        return stored == own or Machine.from_dict(stored) == Machine.from_dict(own)
    except InputError:
        return False


def _measurement(record: dict[str, Any]) -> Measurement:
    """A sample from its file, in which null stands for NaN. Older files lack some fields."""
    whole = Measurement._field_defaults | record
    return Measurement._make(
        np.array(x, float) if isinstance(x, list | None) else x
        for x in map(whole.get, Measurement._fields)
    )


def _identity(experiment: Experiment) -> dict[str, Any]:
    """What tells one sample of a run from the others."""
    return {
        "seed": experiment.seed,
        "machine": experiment.machine.to_dict(),
        "size": experiment.size,
        "order": experiment.order,
    }
