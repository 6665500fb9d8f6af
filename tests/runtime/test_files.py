import errno
import gc
import io
from contextlib import contextmanager

import numpy as np
import pytest

from phasediag import InputError, Machine, draw, scan
from phasediag.plotting.style import new_figure, save_figure
from phasediag.runtime.files import PICTURES, atomic, check_output, output_folder, write_json
from phasediag.storage.scan import save_scan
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


@contextmanager
def room_for(size):
    """No file can grow past `size` bytes, which its writer meets as it would a full disk."""
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def open_files_in(folder):
    streams = [thing for thing in gc.get_objects() if type(thing) is io.FileIO]
    return [file for file in streams if not file.closed and str(folder) in str(file.name)]


def write(path):
    if path.suffix in PICTURES:
        figure = new_figure(1, 1)
        figure.add_subplot(xticks=[], yticks=[]).imshow(np.random.default_rng(0).random((30, 30)))
        save_figure(figure, path, {})
    elif path.suffix == ".npz":
        draw(Machine(), 20, seed=1).save(path)
    elif path.suffix == ".json":
        write_json(path, [*range(100)])
    else:
        save_scan(scan(Machine(), w=[1, 2]), path)


@pytest.mark.parametrize("suffix", [".nc", ".csv", ".npz", ".json", *PICTURES])
def test_a_full_disk_names_the_file_and_leaves_the_earlier_one(tmp_path, suffix):
    write(path := tmp_path / f"result{suffix}")
    earlier = path.read_bytes()
    for size in (10, len(earlier) - 10):
        with pytest.raises(OSError, match=f"result{suffix}' could not be") as full, room_for(size):
            write(path)
        assert full.value.errno == errno.EFBIG
        assert [file.read_bytes() for file in tmp_path.iterdir()] == [earlier]
        assert not open_files_in(tmp_path)


def test_a_disk_that_is_full_already_is_refused_before_the_work(tmp_path):
    with pytest.raises(InputError, match=r"out\.csv.*Make room"), room_for(0):
        check_output(tmp_path / "out.csv", [".csv"])


def test_a_name_that_the_file_system_forbids_is_refused_before_the_work(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        check_output(tmp_path / f"{'x' * 300}.csv", [".csv"])
    assert not list(tmp_path.iterdir())


def test_another_error_of_a_writer_is_not_blamed_on_the_disk(tmp_path):
    with pytest.raises(ZeroDivisionError), atomic(tmp_path / "out.csv") as scratch:
        scratch.write_text(str(1 / 0))
