"""What every folder of a run does, shown on the smallest one possible."""

import json

import pytest

from phasediag import InputError
from phasediag.runtime.files import stamp, write_json
from phasediag.runtime.folder import RunFolder


class Rows(RunFolder):
    kind, version, manifest, work = "rows", 2, "rows.json", "row-*"

    def claim(self):
        write_json(self.path / self.manifest, stamp(self.kind, self.version) | self.run)

    def read_manifest(self):
        return json.loads((self.path / self.manifest).read_bytes())


def test_an_older_format_is_accepted_and_a_newer_one_is_not(tmp_path):
    write_json(tmp_path / "rows.json", stamp("rows", 1) | {"sizes": [1, 2]})
    Rows(tmp_path, {"sizes": (1, 2)})
    write_json(tmp_path / "rows.json", stamp("rows", 3))
    with pytest.raises(InputError, match="reads up to 2"):
        Rows(tmp_path, {"sizes": (1, 2)})


def test_a_refusal_names_every_difference_and_stays_short(tmp_path):
    Rows(tmp_path, {"a": 1, "b": 2, "c": 3})
    with pytest.raises(InputError, match=r"differ in a, c \(its a is 1, not 0\)\. Repeat"):
        Rows(tmp_path, {"a": 0, "b": 2, "c": 0})
    with pytest.raises(InputError, match=r"differ in b\. Repeat"):
        Rows(tmp_path, {"a": 1, "b": [*range(500)], "c": 3})


@pytest.mark.parametrize("text", ["", "[1]", "{}", "null", '{"format": "phasediag.scan"}'])
def test_a_manifest_of_another_kind_is_refused_and_kept(tmp_path, text):
    (tmp_path / "rows.json").write_text(text)
    with pytest.raises(InputError, match=r"damaged rows\.json"):
        Rows(tmp_path, {})
    assert (tmp_path / "rows.json").read_text() == text
