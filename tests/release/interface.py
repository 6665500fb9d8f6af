"""The public interface as sets of short facts, found through the exports and the command alone.

Each `*-interface.json` holds the facts of one release. To record those of another, add what it
brought to the lists here, install it, and run `python tests/release/interface.py > FILE`.
"""

import contextlib
import inspect
import io
import json
import re
import sys
import tempfile
import warnings
from importlib.metadata import entry_points
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

import phasediag
from phasediag import Machine

HERE = Path(__file__).parent
FILES = HERE / "0.1"
RELEASES = ("0.1", "0.2")

SMALL_PLAN = "--sizes 16,32 --samples 2 --sweeps 32"
RUNS = {
    "solve": "solve --json",
    "solve --widths": "solve --widths 3,2,1 --json",
    "solve --all": "solve --all --json",
    "solve --digits": "solve -T 2 --digits 5 --json",
    "boundary": "boundary w=0:3 -T 2 --json",
    "diagram": "diagram -o d.json -o d.csv --json",
    "scan": "scan w=0:3:2 T=1:2:2 --depth 2 -o s.nc -o s.csv",
    "verify": f"verify --w 0.2 --sigma 0.4 {SMALL_PLAN} --folder run -o v.json --json",
    "verify --along": f"verify --sigma 0.2 --along w=0.5:2:2 {SMALL_PLAN} -o v.json --json",
    "locate": "locate step1.npz step2.npz --check --starts 1 -o l.json --json",
    "learn ising": "learn ising --epochs 2 -o run --json",
    "learn gaussian": "learn gaussian samples.csv --epochs 2 -o run --json",
    "learn softmax": "learn softmax --hidden 2 --epochs 300 -o run --json",
    "learn rbm": "learn rbm samples.csv --hidden 4 --epochs 2 -o run --json",
    "learn dbm": "learn dbm samples.csv --hidden 3 --epochs 1 --pretrain 1 -o run --json",
    "solve --rsb": "solve --w 0.5 -T 0.6 --rsb 1 -o q.csv --json",
    "solve --units": "solve --units bernoulli,relu --gain 0.5 --json",
    "solve --law": "solve --law loadings.txt -T 2 --json",
    "solve --machine": "solve --machine hopfield --all --json",
    "boundary --rsb": "boundary beta=0.1:0.8 --w 2 --rsb 1 --json",
    "scan --folder": "scan beta=0.2:0.5:2 --rsb full --variables q,chi --folder parts -o s.csv",
    "verify --units": f"verify --units spin,gaussian --w 0.2 --sigma 0.4 {SMALL_PLAN} --json",
    "locate --units": "locate relu.npz --check --starts 1 -o h.csv -o states.npz --json",
}
FIGURES = "figures rbm learn-rbm learn-softmax -o ."
"""This run is slow, so its files are checked in the test of that command, which makes them."""


def missing(section, found):
    """The facts that any release recorded under `section`, and that are no longer true."""
    recorded = {fact for release in RELEASES for fact in record(release).get(section, ())}
    assert recorded
    return sorted(recorded - set(found))


def record(release):
    """The facts of a release, by section."""
    return json.loads((HERE / f"{release}-interface.json").read_text(encoding="utf-8"))


def run(line):
    """What `phasediag LINE` prints, when it is run in this process."""
    [script] = entry_points(group="console_scripts", name="phasediag")
    with (
        mock.patch.object(sys, "argv", ["phasediag", *line.split()]),
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.suppress(SystemExit),
    ):
        script.load()()
    return out.getvalue()


def python_facts():
    """The exported names, the public members of every kind of result, and all their keywords."""
    for name in phasediag.__all__:
        export = getattr(phasediag, name)
        yield f"{name} is exported"
        if inspect.isclass(export) and issubclass(export, Exception):
            yield from (f"{name} is a {base.__name__}" for base in export.__mro__[1:-3])
        else:
            # Users read a State or a Diagram and do not build one, so these may gain fields.
            yield from keyword_facts(name, export, may_grow=name in ("State", "Diagram"))
    for name, result in _results().items():
        yield from member_facts(name, result)
    yield from _machine_facts()
    yield from _family_facts()


def _machine_facts():
    """The names that a machine's keywords take, and what the named machines are."""
    for law in ("gaussian", "binary", "uniform", "laplace", "sparse:0.5"):
        yield f"the law {law} is recorded as {Machine(law=law).to_dict()['law']}"
    for units in ("spin", "bernoulli", "ternary:0.5", "gaussian", "relu"):
        yield f"the units {units} are recorded as {Machine(units=units).to_dict()['units']}"
    for name in ("sk", "hopfield", "tubiana-monasson"):
        for key, value in Machine.named(name).to_dict().items():
            yield f"the machine {name} has {key} = {json.dumps(value)}"
    for name, law in {"values": [0, 1, 3], "a distribution": stats.gamma(2)}.items():
        yield from json_facts(f"the law of {name}", Machine(law=law).to_dict()["law"])


def _family_facts():
    grid = phasediag.scan(lambda a: Machine(w=a, temperature=2), a=[0.5, 1])
    yield from _grid_facts("a family's scan", grid)
    yield from json_facts("a family's record", json.loads(grid.attrs["family"]))


def member_facts(name, result):
    """The attributes and methods of an object, and the order of a named tuple's fields."""
    for member in dir(result):
        if not member.startswith("_"):
            value = getattr(result, member)
            yield f"{name}.{member} is {'a method' if callable(value) else 'an attribute'}"
            if inspect.ismethod(value) or inspect.isfunction(value):
                yield from keyword_facts(f"{name}.{member}", value)
    if isinstance(result, tuple):
        yield f"{name} unpacks as {', '.join(result._fields)}"


def keyword_facts(name, function, may_grow=False):
    """Each parameter's kind, position and default, and which ones a call must give."""
    required = []
    for position, p in enumerate(inspect.signature(function).parameters.values()):
        if p.name.startswith("_"):
            continue
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            yield f"{name} takes {p.kind.description} arguments"
            continue
        if p.kind != p.POSITIONAL_ONLY:
            yield f"{name}({p.name}) is a keyword"
        if p.kind != p.KEYWORD_ONLY:
            yield f"{name}({p.name}) has position {position}"
        if p.default is p.empty:
            required.append(p.name)
        else:
            yield f"{name}({p.name}) defaults to {p.default!r}"
    if not may_grow:
        yield f"{name} requires only ({', '.join(sorted(required))})"


def _results():
    """One object of every kind that the public functions return."""
    machine = Machine(sigma=0.2, temperature=2)
    state = phasediag.solve(machine)
    diagram = phasediag.Diagram.load(FILES / "diagram.json")
    along = phasediag.verify_along(machine, "w", [1, 3], sizes=(16, 32), samples=2, sweeps=32)
    point = along.points[0]
    network = phasediag.Network.load(FILES / "network.npz")
    with warnings.catch_warnings(action="ignore", category=phasediag.AccuracyWarning):
        location = phasediag.locate({1: {"W": [1]}, 2: _ferromagnet()}, check=True, starts=1)
    checkpoint = location.checkpoints[-1]
    return {
        "Machine": machine,
        "Network": network,
        "State": state,
        "PreciseState": phasediag.refine(state, 5),
        "Transition": phasediag.boundary(machine, ("w", 0, 3))[0],
        "Diagram": diagram,
        "Axis": diagram.x_axis,
        "Line": diagram.lines[0],
        "Point": diagram.points[0],
        "Region": diagram.regions[0],
        "VerificationAlong": along,
        "Crossing": along.crossings[0],
        "Verification": point,
        "Plan": point.plan,
        "Observable": point.observables["energy"],
        "SizeSummary": point.per_size[0],
        "Location": location,
        "Choice": location.conventions["units"],
        "Skipped": location.skipped[0],
        "Checkpoint": checkpoint,
        "Bond": checkpoint.bonds[0],
        "NearestLine": checkpoint.nearest_line,
        "Search": checkpoint.search,
        "TapState": checkpoint.states[0],
        "Sampled": checkpoint.states[0].sampled,
        "Measured": checkpoint.measured,
    }


def _ferromagnet():
    return phasediag.draw(Machine(w=2, sigma=0.3, law="binary"), 40)


def command_facts():
    """The commands, with the arguments, flags and defaults that their help states."""
    top = run("--help")
    commands = re.findall(r"^  (\w+)", top.partition("\nCommands:")[2], re.MULTILINE)
    yield from _help_facts("phasediag", top)
    for command in commands:
        yield from _help_facts(command, run(f"{command} --help"))
    machine = json.loads(run("solve --json"))["machine"]
    yield from (f"the machine's {key} defaults to {value}" for key, value in machine.items())


def _help_facts(command, text):
    yield f"{command} is a command"
    arguments = re.findall(r"\S+", text.partition("\n\n")[0].partition("[OPTIONS]")[2])
    for position, argument in enumerate(arguments):
        kind = "optional" if argument.startswith("[") else "required"
        yield f"{command}: argument {position} is {kind}{', repeatable' * argument.endswith('...')}"
    options = text.partition("\nOptions:")[2].partition("\n\n")[0]
    for entry in re.split(r"\n  (?=-)", options)[1:]:
        flags, value = re.match(r"(-[\w-]+(?:, -[\w-]+)*)( \S)?", entry).groups()
        unwrapped = " ".join(re.sub(r"(?<=\w-)\n +", "", entry).split())
        for flag in flags.split(", "):
            yield f"{command} {flag} {'takes a value' if value else 'is a switch'}"
            for default in re.findall(r"\[default: (.*?)\]", unwrapped):
                yield f"{command} {flag} defaults to {default}"


def output_facts(line):
    """The fields of all that a command prints and writes. Call it in an empty folder."""
    Path("samples.csv").write_bytes((FILES / "samples.csv").read_bytes())
    Path("loadings.txt").write_text("0\n1\n3\n")
    Path("relu.npz").write_bytes((HERE / "0.2" / "network.npz").read_bytes())
    Path("step1.npz").write_bytes(b"cut short")
    _ferromagnet().save("step2.npz")
    given = list(Path().iterdir())
    printed = run(line)
    if "--json" in line:
        yield from json_facts("printed", json.loads(printed))
    for path in given:
        path.unlink()
    yield from file_facts(Path())


def file_facts(folder):
    """The fields of the JSON, CSV and NetCDF files in a folder, and of `locate`'s states.

    A scan's folder is for the program alone, so only its stamp is a fact. It must resume.
    """
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if name == "parts/run.json":
            manifest = json.loads(path.read_bytes())
            stamp = ("format", "format_version", "phasediag_version")
            yield from json_facts(name, {key: manifest[key] for key in stamp})
        elif name == "states.npz":
            with np.load(path) as arrays:
                yield from (f"{name} has {key} with {x.ndim} axes" for key, x in arrays.items())
                yield from json_facts(f"{name} header", json.loads(str(arrays["header"])))
        elif path.suffix == ".json":
            yield from json_facts(name, json.loads(path.read_bytes()))
        elif path.suffix == ".csv":
            table = pd.read_csv(path)
            yield from (f"{name} has the column {column}" for column in table)
            yield from json_facts(f"{name} about", json.loads(table.about[0]))
        elif path.suffix == ".nc":
            yield from _grid_facts(name, xr.load_dataset(path))


def _grid_facts(name, grid):
    yield from (f"{name} has {key} over {x.dims}" for key, x in grid.variables.items())
    yield from (f"{name} has the attribute {key}" for key in grid.attrs)


def json_facts(place, value):
    """The path and the type of every field. A claim's evidence is free in form."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{place} has {key}"
            if key == "format":
                yield f"{place} is a {item}"
            elif key != "evidence":
                yield from json_facts(f"{place}.{key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from json_facts(f"{place}[]", item)
    elif value is not None:
        yield f"{place} is {({str: 'text', bool: 'true or false'}).get(type(value), 'a number')}"


if __name__ == "__main__":
    sections = {"python": set(python_facts()), "commands": set(command_facts())}
    for title, command_line in (RUNS | {"figures": FIGURES}).items():
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            sections[title] = set(output_facts(command_line))
    print(json.dumps({k: sorted(v) for k, v in sections.items()}, indent=0, ensure_ascii=False))
