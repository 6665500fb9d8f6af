"""A verification as a table."""

from phasediag.columns import aligned
from phasediag.model.breaking import theory_name
from phasediag.verification.findings import AlongFindings, PointFindings

_CURVES = {
    "binder_m": "Binder cumulants of m",
    "binder_q": "Binder cumulants of q",
    "susceptibility": "scaled susceptibilities",
}


def report(result: PointFindings | AlongFindings) -> str:
    """What `phasediag verify` prints: a table, and then the verdict with its reason."""
    table = _point_table(result) if isinstance(result, PointFindings) else _along_table(result)
    return f"{table}\n\n{result.verdict}: {result.reason}"


def _point_table(result: PointFindings) -> str:
    """A row per observable: its value at each size, its extrapolation and the theory."""
    plan = result.plan
    rows = [["observable", *(f"N = {n}" for n in plan.sizes), "extrapolated", "theory", "off by"]]
    for name, x in result.observables.items():
        pairs = zip([*x.values, x.extrapolated], [*x.errors, x.error], strict=True)
        values = (f"{x.text(value)} ± {x.text(error)}" for value, error in pairs)
        rows.append([name, *values, x.text(x.theory), f"{x.deviation:+.1f} errors"])
    times = (f"{summary.autocorrelation_time:.1f} sweeps" for summary in result.per_size)
    rows.append(["autocorrelation", *times, "", "", ""])
    theory = f"theory ({theory_name(result.rsb)})" if result.rsb else "theory"
    title = f"Phase {result.phase} in {theory}; {plan.samples} machines a size, seed {plan.seed}."
    return "\n".join([title, "", *aligned(rows, named=True)])


def _along_table(result: AlongFindings) -> str:
    """A row per point, with its energy and verdict, and then a sentence per crossing."""
    rows = [[result.axis, "phase", "energy", "theory", "verdict"]]
    reasons = [""]
    for value, point in zip(result.values, result.points, strict=True):
        x = point.observables["energy"]
        energy = f"{x.text(x.extrapolated)} ± {x.text(x.error)}"
        rows.append([f"{value:.4g}", point.phase, energy, x.text(x.theory), point.verdict])
        reasons.append("" if point.verdict == "agree" else f"  {point.reason}")
    lines = [row + reason for row, reason in zip(aligned(rows, named=True), reasons, strict=True)]
    for crossing in result.crossings:
        found = "do not clearly cross. Take more samples, or more points around it"
        if crossing.value is not None and crossing.error is not None:
            found = f"cross at {crossing.value:z.4f} ± {crossing.error:.4f}"
        slow = "" if crossing.equilibrated else " The chains there did not equilibrate."
        rough = ", roughly: replica symmetry is broken" if crossing.approximate else ""
        lines.append(
            f"\nThe {crossing.kind} line is at {result.axis} = {crossing.theory:.4f} in theory"
            f"{rough}. The {_CURVES[crossing.quantity]} {found}.{slow}"
        )
    return "\n".join(lines)
