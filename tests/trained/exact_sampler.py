"""The block Gibbs sampler of a small network of bounded units, as an exact transition matrix."""

from itertools import product

import numpy as np
from scipy.special import softmax


def exact_measurements(network):
    """The relaxation time, and per bond Var(û·s)/T along every left singular vector."""
    units = network.layer_units
    configurations = [
        np.array(list(product(unit.values, repeat=width)))
        for unit, width in zip(units, network.widths, strict=True)
    ]
    index = np.indices([len(c) for c in configurations])
    layers = [c[i] for c, i in zip(configurations, index, strict=True)]
    gain = sum(
        s @ bias - unit.potential * (s**2).sum(axis=-1) / 2
        for s, bias, unit in zip(layers, network.biases, units, strict=True)
    )
    gain += sum(np.vecdot(layers[b] @ w, layers[b + 1]) for b, w in enumerate(network.weights))
    p = softmax(gain / network.temperature)

    order = [*range(0, p.ndim, 2), *range(1, p.ndim, 2)]
    joint = p.transpose(order).reshape(np.prod(p.shape[::2]), -1)  # (even layers, odd layers)
    transition = (joint / joint.sum(axis=1, keepdims=True)) @ (joint / joint.sum(axis=0)).T
    second = np.sort(np.linalg.eigvals(transition).real)[-2]

    chi = []
    for s, w in zip(layers, network.weights, strict=False):
        m = s.reshape(p.size, -1) @ np.linalg.svd(w, full_matrices=False)[0]
        chi.append((p.ravel() @ m**2 - (p.ravel() @ m) ** 2) / network.temperature)
    return 1 / (1 - second), chi
