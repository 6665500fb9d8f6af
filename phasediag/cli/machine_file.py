"""What `--machine` names: a known machine, a TOML file of keywords, or a JSON result."""

import json
import tomllib
from pathlib import Path
from typing import Any

from phasediag.errors import InputError
from phasediag.model.axes import standard_name
from phasediag.model.named import NAMED, find_named


def read_machine(given: str) -> dict[str, Any]:
    """The keywords of a `Machine`. A file takes precedence over a known machine of its name."""
    path = Path(given).expanduser()
    if (named := find_named(given)) and not path.is_file():
        return named.keywords
    is_json = path.suffix.lower() == ".json"
    try:
        table = (json if is_json else tomllib).loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"the machine file {given!r} cannot be read: {error}. Give a UTF-8 TOML file with "
            f'lines like sigma = 0.5 and law = "binary", a JSON result, or {", ".join(NAMED)}.'
        ) from None
    return _from_result(given, table) if is_json else _from_toml(given, table)


def _from_result(path: str, record: Any) -> dict[str, Any]:
    if not isinstance(record, dict) or not isinstance(record.get("machine"), dict):
        raise InputError(
            f"the file {path!r} holds no machine. Give a JSON result of solve, diagram, boundary, "
            "verify or locate."
        )
    return record["machine"]


def _from_toml(path: str, table: dict[str, Any]) -> dict[str, Any]:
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
