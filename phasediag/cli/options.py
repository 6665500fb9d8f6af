"""The options that commands share, a machine's flags among them."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from phasediag.cli.machine_file import read_law, read_machine
from phasediag.cli.typed import typed_number, typed_numbers
from phasediag.model.axes import standard_name
from phasediag.model.keywords import AUTO, overridden
from phasediag.model.laws import law_names
from phasediag.model.machine import Machine
from phasediag.model.named import NAMED, Named, find_named, require_faithful
from phasediag.model.units import unit_names
from phasediag.runtime.files import PICTURES


def option(metavar: str, text: str, *spellings: str) -> Any:
    """A flag that takes a value, with its line of help."""
    return typer.Option(*spellings, metavar=metavar, help=text)


def output_option(metavar: str, text: str) -> Any:
    """The flag that says where a command writes."""
    return option(metavar, text, "-o", "--output")


Json = Annotated[bool, typer.Option("--json", help="Print the result as strict JSON.")]
Workers = Annotated[
    int | None,
    option("N", "Threads. Only the job's own cores count. [default: NUMBA_NUM_THREADS, all cores]"),
]
Quadrature = Annotated[str, option("RULE", "auto, hermite (Gauss-Hermite) or fourier.")]
RsbOption = Annotated[
    str, option("STEPS", "Break replica symmetry in this many steps, or full.", "--rsb")
]
StartOption = Annotated[
    str | None,
    option(
        "PHASE[:MODES]",
        "Take this stable state, like F or CM:3, in place of the equilibrium.",
        "--start",
    ),
]
Spinodals = Annotated[bool, typer.Option("--spinodals", help="Add the limits of metastability.")]
Nodes = Annotated[int | None, option("N", "Nodes of --quadrature hermite. [default: 100]")]
Plotted = Annotated[
    list[str] | None,
    option("NAME[,NAME…]", "The variables that a picture shows, a panel for each.", "--plot"),
]

_PICTURE_FLAGS = {
    "size": ("W[xH]", "Of a picture, in inches: 3.375, or 3.375x3. Or with a unit: 86mm."),
    "style": ("NAME|FILE", "Of a picture: a style of matplotlib's, or a file of its settings."),
}
_MACHINE_FLAGS = {
    "machine_file": (
        ["--machine"],
        "NAME|FILE",
        f"{', '.join(NAMED)}, a TOML file of keywords, or a JSON result. Flags override it.",
    ),
    "units": (["--units"], "KIND[,KIND…]", f"{unit_names()}; or one per layer. [default: spin]"),
    "sigma": (["--sigma"], "X[,X…]", "The noise: one number, or one per bond. [default: 1]"),
    "gain": (["--gain"], "X[,X…]", "Instead of --sigma: the noise has variance gain²/N below."),
    "retrieved": (
        ["--retrieved"],
        "N|auto",
        "Columns of the noise that may be retrieved. [default: 0]",
    ),
    "w": (["--w"], "X[,X…]", "One strength per mode; repeat for a row per bond. [default: 1]"),
    "rho": (["--rho"], "X[,X…]", "Interlayer correlation: one, or one per mode. [default: 0]"),
    "kappa": (["--kappa"], "X", "Each hidden layer's width over the visible one's. [default: 1]"),
    "depth": (["--depth"], "N", "The number of bonds, or inf. [default: 1]"),
    "widths": (["--widths"], "X,X[,X…]", "Every layer's width, instead of --kappa and --depth."),
    "law": (
        ["--law"],
        "LAW|FILE[,…]",
        f"{law_names()}, or a file of values; or one per layer. [default: gaussian]",
    ),
    "temperature": (["-T", "--temperature"], "X", "The temperature; 0 is allowed. [default: 1]"),
    "bias": (["--bias"], "X[,X…]", "The mean of the biases: one, or one per layer. [default: 0]"),
    "bias_std": (["--bias-std"], "X[,X…]", "Their standard deviation, likewise. [default: 0]"),
    "field": (
        ["--field"],
        "X[,X…]",
        "Along each mode's u, then each column's; repeat for a row per bond. [default: 0]",
    ),
    "field_bar": (["--field-bar"], "X[,X…]", "Along each mode's v, likewise. [default: 0]"),
}
_BY_BOND = ("w", "field", "field_bar")
"""The flags that are repeated for each bond."""


def takes_machine(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of a machine, and pass it the result as `machine`.

    A command with the argument `usual` gets the diagram that goes with the machine's name there.
    """
    own = inspect.signature(command).parameters

    @wraps(command)
    def with_flags(**given: Any) -> None:
        flags = {name: given.pop(name) for name in _MACHINE_FLAGS}
        if "usual" in own:
            given["usual"] = find_named(flags["machine_file"]) or Named({})
        name, axes = flags["machine_file"], _axis_stems(given)
        machine = _machine(flags)
        biased = machine.layer_bias.any() or "bias" in axes
        require_faithful(name, biased, machine.bond_w.any() or "w" in axes)
        command(machine=machine, **given)

    parameters = [parameter for name, parameter in own.items() if name not in ("machine", "usual")]
    for name, (spellings, metavar, text) in _MACHINE_FLAGS.items():
        kind = list[str] if name in _BY_BOND else str
        parameters.append(_flag(name, option(metavar, text, *spellings), kind))
    return _signed(with_flags, parameters)


def _axis_stems(arguments: dict[str, Any]) -> set[str]:
    """The parameters of the axes among a command's arguments: `bias` for `bias0=0:1`."""
    texts = [str(x) for v in arguments.values() for x in (v if isinstance(v, list) else [v])]
    return {standard_name(x.partition("=")[0]).rstrip("0123456789") for x in texts if "=" in x}


def draws(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --size and --style, which hold for all that it draws.

    They are checked before the work, and so is LaTeX if a picture will need it.
    """

    @wraps(command)
    def with_flags(size: str | None = None, style: str | None = None, **given: Any) -> None:
        suffixes = _pictures(command.__module__.rpartition(".")[2], given)
        if size is None and style is None and not (suffixes and _uses_latex()):
            return command(**given)
        from phasediag.plotting.settings import check_text, styled

        with styled(size, style):
            if suffixes and _uses_latex():
                check_text(suffixes)
            return command(**given)

    flags = [_flag(name, option(*text, f"--{name}")) for name, text in _PICTURE_FLAGS.items()]
    return _signed(with_flags, [*inspect.signature(command).parameters.values(), *flags])


def _pictures(command: str, given: dict[str, Any]) -> set[str]:
    """The suffixes of the pictures that a command will write, with these arguments."""
    named = given.get("outputs") or given.get("output")
    if named and not isinstance(named, str):  # A lone string is a folder.
        return {Path(name).suffix.lower() for name in named} & set(PICTURES)
    unasked = {
        "diagram": True,
        "learn": True,
        "figures": not given.get("list_"),
        "locate": not given.get("json"),
        "verify": given.get("along"),
    }
    return {".png"} if unasked.get(command) else set()


def _uses_latex() -> bool:
    from matplotlib import rcParams

    return bool(rcParams["text.usetex"])


def _flag(name: str, flag: Any, kind: Any = str) -> inspect.Parameter:
    annotation: Any = Annotated[kind | None, flag]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _signed(command: Any, parameters: list[inspect.Parameter]) -> Callable[..., None]:
    """Typer reads a command's flags from its signature."""
    command.__signature__ = inspect.Signature(parameters)
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    return command


def _machine(flags: dict[str, Any]) -> Machine:
    path = flags.pop("machine_file")
    typed = {name: _keyword(name, text) for name, text in flags.items() if text is not None}
    return Machine.from_dict(overridden(read_machine(path) if path is not None else {}, typed))


def _keyword(name: str, text: Any) -> Any:
    if name == "law":
        return read_law(text)
    if name == "units" or (name, str(text).strip().lower()) in (
        ("depth", "inf"),
        ("retrieved", AUTO),
    ):
        return text
    if name in _BY_BOND:
        rows = [typed_numbers(name, row) for row in text]
        return rows if len(rows) > 1 else rows[0]
    if name in ("sigma", "gain", "rho", "widths", "bias", "bias_std"):
        return typed_numbers(name, text)
    return typed_number(name, text)
