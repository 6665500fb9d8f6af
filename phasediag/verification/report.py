"""A verification as a table."""

from phasediag.model.breaking import theory_name
from phasediag.runtime.report import Section, Table
from phasediag.verification.findings import AlongFindings, PointFindings

_CURVES = {
    "binder_m": "Binder cumulants of m",
    "binder_q": "Binder cumulants of q",
    "susceptibility": "scaled susceptibilities",
}


def report(result: PointFindings | AlongFindings) -> list[Section]:
    """A table, and then the verdict with its reason."""
    blocks: list[str | Table]
    if isinstance(result, PointFindings):
        blocks = [_title(result), _point_table(result)]
    else:
        blocks = [_along_table(result), *_crossings(result)]
    return [Section("", [block]) for block in (*blocks, f"{result.verdict}: {result.reason}")]


def _point_table(result: PointFindings) -> Table:
    """A row per observable: its value at each size, its extrapolation and the theory."""
    sizes, rows = (f"N = {n}" for n in result.plan.sizes), []
    for name, x in result.observables.items():
        pairs = zip([*x.values, x.extrapolated], [*x.errors, x.error], strict=True)
        values = (f"{x.text(value)} ± {x.text(error)}" for value, error in pairs)
        rows.append([name, *values, x.text(x.theory), f"{x.deviation:+.1f} errors"])
    times = (f"{summary.autocorrelation_time:.1f} sweeps" for summary in result.per_size)
    rows.append(["autocorrelation", *times, "", "", ""])
    return Table(rows, ["observable", *sizes, "extrapolated", "theory", "off by"], "<>")


def _title(result: PointFindings) -> str:
    plan = result.plan
    theory = f"theory ({theory_name(result.rsb)})" if result.rsb else "theory"
    return f"Phase {result.phase} in {theory}; {plan.samples} machines a size, seed {plan.seed}."


def _along_table(result: AlongFindings) -> Table:
    """A row per point, with its energy, its verdict, and why it does not agree."""
    rows = []
    for value, point in zip(result.values, result.points, strict=True):
        x, why = point.observables["energy"], point.reason * (point.verdict != "agree")
        energy = f"{x.text(x.extrapolated)} ± {x.text(x.error)}"
        rows.append([f"{value:.4g}", point.phase, energy, x.text(x.theory), point.verdict, why])
    return Table(rows, [result.axis, "phase", "energy", "theory", "verdict", ""], "<>>>><")


def _crossings(result: AlongFindings) -> list[str]:
    """A sentence or two per crossing."""
    lines = []
    for crossing in result.crossings:
        found = "do not clearly cross. Take more samples, or more points around it"
        if crossing.value is not None and crossing.error is not None:
            found = f"cross at {crossing.value:z.4f} ± {crossing.error:.4f}"
        slow = "" if crossing.equilibrated else " The chains there did not equilibrate."
        rough = ", roughly: replica symmetry is broken" if crossing.approximate else ""
        lines.append(
            f"The {crossing.kind} line is at {result.axis} = {crossing.theory:.4f} in theory"
            f"{rough}. The {_CURVES[crossing.quantity]} {found}.{slow}"
        )
    return lines
