"""Reading the files of a release, and comparing them with today's."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from phasediag import Machine

SINGLE_PRECISION = 1e-4
"""Samplers and trainers work in float32, whose sums each BLAS rounds in its own order."""


def read_json(path):
    return json.loads(Path(path).read_bytes())


def assert_holds(found, stored, tolerance=0, place=""):
    """Every stored field is in `found`, as a key or an attribute. Only versions may differ."""
    if isinstance(stored, dict):
        found = found.to_dict() if isinstance(found, Machine) else found
        for key in stored.keys() - {"phasediag_version", "format_version"}:
            own = found[key] if isinstance(found, dict) else getattr(found, key)
            assert_holds(own, stored[key], tolerance, f"{place}.{key}")
    elif isinstance(stored, list):
        assert len(found) == len(stored), place
        for index, (own, item) in enumerate(zip(found, stored, strict=True)):
            assert_holds(own, item, tolerance, f"{place}[{index}]")
    elif isinstance(stored, float):
        assert found == pytest.approx(stored, rel=tolerance, abs=tolerance, nan_ok=True), place
    else:
        assert found == stored, place


def assert_same_table(path, stored_path, tolerance):
    found, stored = pd.read_csv(path), pd.read_csv(stored_path)
    assert_holds(json.loads(found.about[0]), json.loads(stored.pop("about")[0]))
    assert_holds(found.to_dict("list"), stored.to_dict("list"), tolerance)


def restamp(folder, **fields):
    """Change the stamp of every file in a run's folder that has one."""
    for path in Path(folder).glob("*.json"):
        path.write_text(json.dumps(read_json(path) | fields))
    for path in Path(folder).glob("state.npz"):
        arrays = read_arrays(path)
        arrays["header"] = json.dumps(json.loads(str(arrays["header"])) | fields)
        np.savez(path, **arrays)


def read_arrays(path):
    with np.load(path) as file:
        return dict(file)


def contents(folder):
    """Each file's bytes, and its inode, which a rewrite of the same bytes would change."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_ino) for path in files}


def arrays_of(network):
    arrays = {f"weights_{bond}": matrix for bond, matrix in enumerate(network.weights, 1)}
    arrays |= {f"biases_{layer}": bias for layer, bias in enumerate(network.biases)}
    for bond, (u, v) in enumerate(network.loadings or (), 1):
        arrays |= {f"u_{bond}": u, f"v_{bond}": v}
    return arrays
