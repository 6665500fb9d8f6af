"""A verification as a table."""

from phasediag.model.breaking import theory_name
from phasediag.runtime.columns import aligned
from phasediag.runtime.display import html_table
from phasediag.verification.findings import AlongFindings, PointFindings

_CURVES = {
    "binder_m": "Binder cumulants of m",
    "binder_q": "Binder cumulants of q",
    "susceptibility": "scaled susceptibilities",
}


def report(result: PointFindings | AlongFindings) -> str:
    """What `phasediag verify` prints: a table, and then the verdict with its reason."""
    if isinstance(result, PointFindings):
        lines = [_title(result), "", *aligned(_point_rows(result), named=True)]
    else:
        rows = aligned(_along_rows(result), named=True)
        lines = [f"{row}  {why}".rstrip() for row, why in zip(rows, _reasons(result), strict=True)]
        lines += [f"\n{sentence}" for sentence in _crossings(result)]
    return "\n".join([*lines, "", f"{result.verdict}: {result.reason}"])


def html_report(result: PointFindings | AlongFindings) -> str:
    """The same for a notebook."""
    if isinstance(result, PointFindings):
        rows, notes = _point_rows(result), [_title(result)]
    else:
        pairs = zip(_along_rows(result), _reasons(result), strict=True)
        rows, notes = [[*row, why] for row, why in pairs], _crossings(result)
    return html_table(f"Verdict: {result.verdict}", rows[0], rows[1:], [result.reason, *notes])


def _point_rows(result: PointFindings) -> list[list[str]]:
    """A row per observable: its value at each size, its extrapolation and the theory."""
    plan = result.plan
    rows = [["observable", *(f"N = {n}" for n in plan.sizes), "extrapolated", "theory", "off by"]]
    for name, x in result.observables.items():
        pairs = zip([*x.values, x.extrapolated], [*x.errors, x.error], strict=True)
        values = (f"{x.text(value)} ± {x.text(error)}" for value, error in pairs)
        rows.append([name, *values, x.text(x.theory), f"{x.deviation:+.1f} errors"])
    times = (f"{summary.autocorrelation_time:.1f} sweeps" for summary in result.per_size)
    rows.append(["autocorrelation", *times, "", "", ""])
    return rows


def _title(result: PointFindings) -> str:
    plan = result.plan
    theory = f"theory ({theory_name(result.rsb)})" if result.rsb else "theory"
    return f"Phase {result.phase} in {theory}; {plan.samples} machines a size, seed {plan.seed}."


def _along_rows(result: AlongFindings) -> list[list[str]]:
    """A row per point, with its energy and verdict."""
    rows = [[result.axis, "phase", "energy", "theory", "verdict"]]
    for value, point in zip(result.values, result.points, strict=True):
        x = point.observables["energy"]
        energy = f"{x.text(x.extrapolated)} ± {x.text(x.error)}"
        rows.append([f"{value:.4g}", point.phase, energy, x.text(x.theory), point.verdict])
    return rows


def _reasons(result: AlongFindings) -> list[str]:
    """For each of those rows, why its point does not agree."""
    return ["", *("" if point.verdict == "agree" else point.reason for point in result.points)]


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
