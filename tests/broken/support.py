"""What the tests of broken states share."""

from phasediag.theory.parisi.solver import BrokenSolver


def never_converge(monkeypatch):
    """Make every descent with the broken equations end as one that has failed."""
    solve = BrokenSolver.solve

    def failing(solver, *arguments):
        x = solve(solver, *arguments)
        solver.readings[0] = float("inf")
        return x

    monkeypatch.setattr(BrokenSolver, "solve", failing)
