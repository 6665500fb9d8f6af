"""What `--machine` and `--law` name: something known by that name, or a file."""

import json
import os
import tomllib
import warnings
from pathlib import Path
from typing import Any

from phasediag.errors import AccuracyWarning, InputError
from phasediag.model.axes import standard_name
from phasediag.model.laws import LAWS, law_names
from phasediag.model.laws.given import checked_law
from phasediag.model.named import NAMED, find_named
from phasediag.readers.opening import with_key


def read_machine(given: str) -> dict[str, Any]:
    """The keywords of a `Machine`, from a name, a TOML file of keywords, or a JSON result.

    A file takes precedence over a known machine of its name.
    """
    path = Path(os.path.expanduser(given))
    if (named := find_named(given)) and not path.is_file():
        return named.keywords
    is_json = path.suffix.lower() == ".json"
    try:
        table = (json if is_json else tomllib).loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            f"the machine file {given!r} cannot be read: {error}. Give a UTF-8 TOML file with "
            f'lines like sigma = 0.5 and law = "binary", a JSON result, or {", ".join(NAMED)}.'
        ) from None
    return _from_result(given, table) if is_json else _from_toml(given, table)


def read_law(given: Any, folder: Path = Path()) -> Any:
    """One law or one per layer, with each file read. A file's own name may hold a comma."""
    if isinstance(given, str) and not os.path.isfile(folder / os.path.expanduser(given)):
        given = [part.strip() for part in given.split(",")]
    if isinstance(given, list):
        laws = [_one_law(each, folder) if isinstance(each, str) else each for each in given]
        return laws[0] if len(laws) == 1 else laws
    return _one_law(given, folder) if isinstance(given, str) else given


def _one_law(given: str, folder: Path) -> Any:
    """The name of a built-in law, or else the law of the values in a file, sought from `folder`."""
    if given.partition(":")[0].strip().lower() in LAWS:
        return given
    path = folder / os.path.expanduser(given)
    if not os.path.isfile(with_key(path)[0]):
        raise InputError(
            f"law {given!r:.200} is unknown, and there is no file {str(path)!r:.200}. "
            f"Choose {law_names()}, or name a file of values."
        )
    from phasediag.readers.loadings import read_loadings  # It loads pandas, which is slow.

    values = read_loadings(path)
    try:
        return checked_law(values)
    except InputError as error:
        raise InputError(f"in {str(path)!r}, {error}") from None


def _from_result(path: str, record: Any) -> dict[str, Any]:
    if not isinstance(record, dict) or not isinstance(record.get("machine"), dict):
        raise InputError(
            f"the file {path!r} holds no machine. Give a JSON result of solve, diagram, boundary, "
            "verify or locate."
        )
    match record.get("checkpoints"):
        case [*_, {"misfits": [_, *_]}]:
            warnings.warn(
                f"the ensemble in {path!r} fits its trained machine badly, so what follows is "
                "only a guide to that machine.",
                AccuracyWarning,
                stacklevel=2,
            )
    return record["machine"]


def _from_toml(path: str, table: dict[str, Any]) -> dict[str, Any]:
    if not table:
        raise InputError(f"the machine file {path!r} is empty. Write lines like sigma = 0.5.")
    sections = [key for key, value in table.items() if isinstance(value, dict)]
    if headers := [key for key in sections if standard_name(key) not in ("law", "units")]:
        raise InputError(
            f"the machine file {path!r} has a section [{headers[0]}]. Remove that line."
        )
    keywords = {standard_name(key): value for key, value in table.items()}
    if len(keywords) < len(table):
        raise InputError(f"the machine file {path!r} gives a parameter twice. Remove one line.")
    if "law" in keywords:
        keywords["law"] = read_law(keywords["law"], Path(os.path.expanduser(path)).parent)
    return keywords
