"""Making the figures, judging the claims, and writing both to a folder."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from phasediag.learning.binary import example
from phasediag.learning.checkpoints import TrainingFolder
from phasediag.learning.learner import Result
from phasediag.learning.loop import train
from phasediag.learning.recipes import prepare
from phasediag.papers import learning_claims, theory_claims
from phasediag.papers.catalogue import FIGURES, MNIST
from phasediag.papers.claim import Claim, Theory
from phasediag.papers.plate import Plate
from phasediag.papers.poster import PosterExperiment
from phasediag.plotting.style import save_figure
from phasediag.runtime.files import check_stamp, stamp, write_csv, write_json
from phasediag.trained.locate import training_path

FORMAT_VERSION = 1


@cache
def experiment(machine: str, dense: bool = False) -> Result:
    """A solvable machine trained on its built-in data, with every option at its default.

    The RBM's built-in data has sparse features, which favour a composition. Its control is trained
    on `dense` ones.
    """
    samples = example(np.random.default_rng(0), dense=True) if dense else None
    learner, _ = prepare(machine, samples)
    if machine != "rbm":
        return train(learner)
    with tempfile.TemporaryDirectory() as scratch:
        folder = TrainingFolder(scratch, learner)
        result = train(learner, folder=folder)
        result.summary.update(training_path(map(folder.checkpoint, result.curves["step"])))
    return result


class Gallery:
    """The figures and the claims. Without a trained `poster`, those of MNIST are skipped."""

    def __init__(self, poster: PosterExperiment | None = None) -> None:
        self.poster = poster

    def plate(self, name: str) -> Plate | None:
        """The figure of this name, or None if it is skipped."""
        entry = FIGURES[name]
        make = resolve_name(f"phasediag.papers.{entry.function}")
        if entry.takes == MNIST:
            return make(self.poster) if self.poster else None
        return make(experiment(entry.takes)) if entry.takes else make()

    def claims(self) -> list[Claim]:
        """All the claims, in order. Those on the SG/F line come twice, once for each theory."""
        return [
            *theory_claims.judged(),
            learning_claims.principal_axes(experiment("gaussian")),
            learning_claims.splitting(experiment("softmax")),
            learning_claims.towards_composition(
                {"sparse": experiment("rbm"), "dense": experiment("rbm", dense=True)}
            ),
            learning_claims.interlayer_band(self.poster),
            learning_claims.several_overlaps(self.poster),
        ]


def save_plate(plate: Plate, name: str, folder: Path) -> None:
    """Write NAME.png, NAME.pdf and NAME.csv."""
    record = stamp("figure", FORMAT_VERSION, plate.parameters.get("seed"))
    record |= {"figure": name, "parameters": plate.parameters}
    for suffix in (".png", ".pdf"):
        save_figure(plate.figure, folder / f"{name}{suffix}", record)
    table = plate.table.reset_index(drop=True).round(7)
    write_csv(folder / f"{name}.csv", [dict(table.items())], record)


def keep_earlier(claims: Sequence[Claim], folder: Path) -> list[Claim]:
    """The claims, with each that was not measured taken from the folder's claims.json, if it can.

    A run without MNIST leaves that experiment's figures in the folder, so it leaves their evidence.
    """
    path = folder / "claims.json"
    try:
        record = json.loads(path.read_bytes())
        check_stamp(record, "claims", FORMAT_VERSION, path)
        earlier = {row["number"]: Claim(**row) for row in record["claims"] if row["evidence"]}
    except (OSError, ValueError, KeyError, TypeError):
        earlier = {}
    return [
        replace(earlier[claim.number], from_earlier_run=True)
        if not claim.evidence and claim.number in earlier
        else claim
        for claim in claims
    ]


def save_claims(claims: Sequence[Claim], folder: Path) -> None:
    """Write claims.json. Its `claims` has each claim once; second judgements are listed apart."""
    lists: dict[Theory, list[dict[str, Any]]] = {0: [], "full": []}
    for row in map(asdict, claims):
        lists[row.pop("rsb")].append(row)
    record = stamp("claims", FORMAT_VERSION, 0)
    record |= {"claims": lists[0], "claims_in_full_rsb": lists["full"]}
    write_json(folder / "claims.json", record, indent=1)
