"""The deep Boltzmann machine: each bond trained as an RBM, then all of them together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from phasediag.errors import InputError
from phasediag.learning.binary import CHAINS, BinaryLearner, match_means
from phasediag.learning.contrastive import Contrast, local_field
from phasediag.learning.learner import History, Result, checked_hidden, next_on_ladder
from phasediag.learning.modes import overlap_moments, raw_cosines, sample
from phasediag.model.network import Network

JOINT_SWEEPS = 3


class DBM(BinaryLearner):
    """Pretrains each bond for `pretrain` epochs, then climbs the joint likelihood for `epochs`.

    A bond is pretrained on spins drawn from the bonds below. In the joint stage the data's side
    of the gradient comes from mean field, so what rises is a lower bound on the likelihood. In
    each stage the rate falls linearly to zero, from `rate` in pretraining and half of it after.
    """

    name, pace, least_updates = "dbm", 0.125, 500

    def __init__(
        self,
        data: np.ndarray,
        *,
        hidden: Sequence[int] = (100, 100),
        epochs: int | None = None,
        pretrain: int | None = None,
        rate: float | None = None,
        batch: int = 100,
        seed: int = 0,
    ) -> None:
        if len(hidden) < 2:
            raise InputError("a DBM has two or more hidden layers. Give widths like 100,100.")
        super().__init__(data, [checked_hidden(width) for width in hidden], rate, batch, seed)
        epochs, pretrain = self.stage_epochs(epochs), self.stage_epochs(pretrain, "pretrain")
        self.settings |= {"epochs": epochs, "pretrain": pretrain}
        self.bond_steps, self.joint_steps = pretrain * self.batches, epochs * self.batches
        self.steps = len(hidden) * self.bond_steps + self.joint_steps
        self.rbms = [self.fresh_rbm(bond) for bond in range(len(hidden))]
        match_means(self.rbms[0], data)
        blank = Network([rbm.gibbs.weights[0] for rbm in self.rbms])
        self.joint = Contrast(blank, CHAINS, self.random(2))
        self.state = {"stacked": np.zeros((), bool), **self.joint.arrays("joint")}
        for bond, rbm in enumerate(self.rbms, 1):
            self.state |= rbm.arrays(f"bond_{bond}")

    def _stage(self, step: int) -> tuple[int, int]:
        """The bond in pretraining, or their number in the joint stage; and the steps into it."""
        stage = min(step // self.bond_steps, len(self.rbms))
        return stage, step - stage * self.bond_steps

    def update(self, step: int) -> bool:
        stage, done = self._stage(step)
        if stage < len(self.rbms):
            if stage and not done:
                match_means(self.rbms[stage], self._lifted(self.probe, stage, step))
            batch = self._lifted(self.batch(step), stage, step)
            self.rbms[stage].update(batch, self.rate * (1 - done / self.bond_steps), sweeps=1)
        else:
            self._stack()
            self.state["stacked"][...] = True
            rate = self.rate / 2 * (1 - done / self.joint_steps)
            self.joint.update(self.batch(step), rate, JOINT_SWEEPS)
        return False

    def _lifted(self, spins: np.ndarray, layer: int, step: int) -> np.ndarray:
        """Spins of a layer, drawn upwards from visible ones through the pretrained bonds."""
        for bond, rbm in enumerate(self.rbms[:layer]):
            means = rbm.infer(spins)[1]
            spins = np.sign(means - self.random(3, step, bond).uniform(-1, 1, means.shape))
            spins = spins.astype(np.float32)
        return spins

    def _stack(self) -> None:
        """Until the joint stage begins, make its network from the RBMs.

        An inner layer would get its prior twice, once from each side, so the bonds above the
        first are halved. The biases keep each layer's mean field as it was in pretraining.
        """
        if self.state["stacked"]:
            return
        weights, biases = self.joint.gibbs.weights, self.joint.gibbs.biases
        offsets, chains = self.joint.offsets, self.joint.gibbs.states
        homes = [(self.rbms[0], 0), *((rbm, 1) for rbm in self.rbms)]
        for bond, rbm in enumerate(self.rbms):
            weights[bond][:] = rbm.gibbs.weights[0] / (2 if bond else 1)
        for layer, (rbm, side) in enumerate(homes):
            offsets[layer][:], chains[layer][:] = rbm.offsets[side], rbm.gibbs.states[side]
        for layer, (rbm, side) in enumerate(homes):
            before = local_field(rbm.gibbs.weights, rbm.gibbs.biases, rbm.offsets, side)
            biases[layer][:] = 0
            biases[layer][:] = before - local_field(weights, biases, offsets, layer)

    def next_record(self, step: int) -> int:
        stage, done = self._stage(step)
        due = next_on_ladder(done, 25, 2)
        return step - done + (min(due, self.bond_steps) if stage < len(self.rbms) else due)

    def network(self) -> Network:
        self._stack()
        return Network(self.joint.gibbs.weights, self.joint.gibbs.biases, seed=self.seed)

    def observe(self) -> dict[str, Any]:
        self._stack()
        return {"reconstruction_loss": self.joint.reconstruction_loss(self.probe)}

    def result(self, history: History, converged: bool) -> Result:
        network = self.network()
        spins = sample(network, self.random(4))
        summary = {
            "singular_values": np.linalg.svdvals(network.weights[0]),
            "upper_singular_values": [np.linalg.svdvals(matrix) for matrix in network.weights[1:]],
            "reconstruction_loss": history["reconstruction_loss"][-1],
            "interlayer_correlations": raw_cosines(network),
            "overlaps": overlap_moments(network, spins),
            "data_overlaps": overlap_moments(network, self.probe),
        }
        return Result(summary, {**history, "samples": spins})
