"""The options that commands share, a machine's flags among them."""

import inspect
import tomllib
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from phasediag.cli.typed import typed_number, typed_numbers
from phasediag.errors import InputError
from phasediag.model.axes import standard_name
from phasediag.model.laws import law_names
from phasediag.model.machine import Machine, overridden


def option(metavar: str, text: str, *spellings: str) -> Any:
    """A flag that takes a value, with its line of help."""
    return typer.Option(*spellings, metavar=metavar, help=text)


def output_option(metavar: str, text: str) -> Any:
    """The flag that says where a command writes."""
    return option(metavar, text, "-o", "--output")


Json = Annotated[bool, typer.Option("--json", help="Print the result as strict JSON.")]
Workers = Annotated[int | None, option("N", "Threads. [default: NUMBA_NUM_THREADS, all cores]")]
Quadrature = Annotated[str, option("RULE", "auto, hermite (Gauss-Hermite) or fourier.")]
RsbOption = Annotated[
    str, option("STEPS", "Break replica symmetry in this many steps, or full.", "--rsb")
]
Nodes = Annotated[int | None, option("N", "Nodes of --quadrature hermite. [default: 100]")]

_MACHINE_FLAGS = {
    "machine_file": (["--machine"], "FILE.toml", "Read the machine's keywords; flags override it."),
    "sigma": (["--sigma"], "X[,X…]", "The noise: one number, or one per bond. [default: 1]"),
    "w": (["--w"], "X[,X…]", "One strength per mode; repeat for a row per bond. [default: 1]"),
    "rho": (["--rho"], "X[,X…]", "Interlayer correlation: one, or one per mode. [default: 0]"),
    "kappa": (["--kappa"], "X", "Each hidden layer's width over the visible one's. [default: 1]"),
    "depth": (["--depth"], "N", "The number of bonds, or inf. [default: 1]"),
    "widths": (["--widths"], "X,X[,X…]", "Every layer's width, instead of --kappa and --depth."),
    "law": (["--law"], "LAW", f"{law_names()}. [default: gaussian]"),
    "temperature": (["-T", "--temperature"], "X", "The temperature; 0 is allowed. [default: 1]"),
    "bias": (["--bias"], "X", "The mean of the biases. [default: 0]"),
    "bias_std": (["--bias-std"], "X", "Their standard deviation. [default: 0]"),
}


def takes_machine(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of a machine, and pass it the result as `machine`."""

    @wraps(command)
    def with_flags(**given: Any) -> None:
        flags = {name: given.pop(name) for name in _MACHINE_FLAGS}
        command(machine=_machine(flags), **given)

    own = inspect.signature(command).parameters
    parameters = [parameter for name, parameter in own.items() if name != "machine"]
    parameters += [_flag(name) for name in _MACHINE_FLAGS]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_flags


def _flag(name: str) -> inspect.Parameter:
    spellings, metavar, text = _MACHINE_FLAGS[name]
    flag = option(metavar, text, *spellings)
    kind: Any = list[str] | None if name == "w" else str | None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, flag]
    )


def _machine(flags: dict[str, Any]) -> Machine:
    path = flags.pop("machine_file")
    typed = {name: _keyword(name, text) for name, text in flags.items() if text is not None}
    return Machine.from_dict(overridden(_read_toml(path) if path is not None else {}, typed))


def _keyword(name: str, text: Any) -> Any:
    if name == "law" or (name == "depth" and text.strip().lower() == "inf"):
        return text
    if name == "w":
        rows = [typed_numbers(name, row) for row in text]
        return rows if len(rows) > 1 else rows[0]
    if name in ("sigma", "rho", "widths"):
        return typed_numbers(name, text)
    return typed_number(name, text)


def _read_toml(path: str) -> dict[str, Any]:
    try:
        table = tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"the machine file {path!r} cannot be read: {error}. "
            'Give a UTF-8 TOML file, with lines like sigma = 0.5 and law = "binary".'
        ) from None
    if not table:
        raise InputError(f"the machine file {path!r} is empty. Write lines like sigma = 0.5.")
    if headers := [key for key, value in table.items() if isinstance(value, dict)]:
        raise InputError(
            f"the machine file {path!r} has a section [{headers[0]}]. Remove that line."
        )
    keywords = {standard_name(key): value for key, value in table.items()}
    if len(keywords) < len(table):
        raise InputError(f"the machine file {path!r} gives a parameter twice. Remove one line.")
    return keywords
