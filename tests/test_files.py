import pytest

from phasediag import InputError
from phasediag.files import output_folder
from phasediag.verification.samples import SampleFolder


def test_an_output_folder_is_made_and_left_empty(tmp_path):
    assert list(output_folder(tmp_path / "a" / "sigma-0.5").iterdir()) == []


@pytest.mark.parametrize("open_folder", [output_folder, lambda path: SampleFolder(path, {})])
@pytest.mark.parametrize(
    ("name", "cause"),
    [("out.png", "a file's name"), ("taken", "cannot be used"), ("taken/in", "cannot be used")],
)
def test_what_cannot_be_a_folder_is_refused(tmp_path, open_folder, name, cause):
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match=cause):
        open_folder(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
