"""The edge of the region in which there is no equilibrium. It depends on the parameters alone."""

from phasediag.arrays import Array
from phasediag.continuation.conditions import Condition
from phasediag.continuation.tracer import Sample
from phasediag.continuation.window import Window
from phasediag.theory.protocol import DIVERGENCE, Solution


class Edge(Condition):
    """g is the theory's `divergence`. Its one state is the placeholder from the far side."""

    order, rank = 2, DIVERGENCE.rank

    def __init__(self, window: Window, placeholder: Solution) -> None:
        super().__init__(window, placeholder)
        self.noise = self.tolerances.noise

    def evaluate(self, u: complex, guess: Array) -> Sample:
        return Sample(u, self.window.divergence(u), self.guess, list(self.states))

    def admits(self, sample: Sample) -> bool:
        return True

    def confirms(self, sample: Sample) -> bool:
        return True

    def kind(self, sample: Sample, normal: complex) -> str:
        return DIVERGENCE.name

    def between(self, inside: complex, outside: complex) -> Sample:
        """The point of the edge on a segment that crosses it, by bisection."""
        while (middle := 0.5 * (inside + outside)) not in (inside, outside):
            if self.window.divergence(middle) < 0:
                inside = middle
            else:
                outside = middle
        return self.evaluate(outside, self.guess)
