"""A folder that belongs to one run, so that the run can be stopped and resumed."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from phasediag.errors import InputError
from phasediag.runtime.files import PathLike, check_stamp, output_folder, plain, stamp, write_json


class RunFolder:
    """The folder of one run. One file in it, the manifest, says which run that is.

    A folder with no manifest is claimed by writing one. A folder with a manifest is accepted if it
    names the same run, in a format that this program reads. Any release of the program may have
    written it. Each subclass stores one kind of work, and judges which of it still serves.

    Attributes:
        kind: The kind of file that the manifest's stamp names.
        version: The newest version of that format.
        manifest: The manifest's file name.
        work: A pattern that matches the files of finished work.
        path: The folder.
        run: All that two runs must share for one to go on from the other.
    """

    kind: ClassVar[str]
    version: ClassVar[int]
    manifest: ClassVar[str]
    work: ClassVar[str]

    def __init__(self, path: PathLike, run: Mapping[str, Any]) -> None:
        self.path, self.run = output_folder(path), plain(run)
        if (self.path / self.manifest).exists():
            self._require_same_run()
        elif any(self.path.glob(self.work)):
            raise self.refusal(f"{self.work}, but no {self.manifest} to say whose they are")
        else:
            self.claim()

    def claim(self) -> None:
        """Write the manifest of a run that has done nothing yet."""
        write_json(self.path / self.manifest, stamp(self.kind, self.version) | self.run, indent=1)

    def read_manifest(self) -> dict[str, Any]:
        """The manifest's stamp, with the fields of `run` beside it or under the key "run"."""
        return json.loads((self.path / self.manifest).read_bytes())

    def matches(self, name: str, stored: Any) -> bool:
        """Whether the manifest's `stored` value of a field means the same as this run's."""
        return bool(stored == self.run[name])

    def _require_same_run(self) -> None:
        with self.reading():
            header = self.read_manifest()
            if header["format"] != f"phasediag.{self.kind}":
                raise ValueError(f"its format is {header['format']!r}")
            check_stamp(header, self.kind, self.version, self.path / self.manifest)
            found = header.get("run", header)
            different = [name for name in self.run if not self.matches(name, found.get(name))]
        if different:
            first = different[0]
            example = f" (its {first} is {found.get(first)}, not {self.run[first]})"
            example = example if len(example) < 120 else ""  # A list of machines would fill a page.
            raise self.refusal(f"a different run: they differ in {', '.join(different)}{example}")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Refuse the folder if the block finds that the manifest is damaged."""
        try:
            yield
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise self.refusal(f"a damaged {self.manifest}, or a different run ({error})") from None

    def refusal(self, contents: str) -> InputError:
        """The error for a folder that cannot be used, because it holds these `contents`."""
        return InputError(
            f"the folder {str(self.path)!r} holds {contents}. "
            "Repeat the first command exactly, name a new folder, or delete this one."
        )
