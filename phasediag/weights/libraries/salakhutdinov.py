"""Salakhutdinov's MATLAB code, which saves a stack of RBMs, often in a file each."""

from phasediag.weights.libraries.library import Library


class Salakhutdinov(Library):
    name = "Salakhutdinov's MATLAB code"
    matrices = ("vishid", "hidpen")
    layers = ("visbiases", "hidbiases", "penbiases")
    left_out = (("labpen", "a label layer"),)
