"""Whatever a release offered is still there. Additions pass; removals and changes fail."""

import pytest

from tests.release import interface


def test_names_members_and_keywords():
    """The changelog gives the upgrade step for the one that has changed."""
    changed = ["the machine tubiana-monasson has retrieved = 8"]
    assert interface.missing("python", interface.python_facts()) == changed


def test_commands_flags_and_defaults():
    assert interface.missing("commands", interface.command_facts()) == []


@pytest.mark.parametrize("name", interface.RUNS)
def test_the_fields_that_a_command_prints_and_writes(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert interface.missing(name, interface.output_facts(interface.RUNS[name])) == []


@pytest.mark.parametrize("release", interface.RELEASES)
def test_every_recorded_section_is_checked(release):
    assert interface.record(release).keys() <= {"python", "commands", "figures", *interface.RUNS}


@pytest.mark.parametrize(
    ("later", "compatible"),
    [
        (lambda a, b=1, d=0, *, e=0, c=2: 0, True),
        (lambda a, b=1, c=2: 0, True),
        (lambda a, b=1: 0, False),
        (lambda a, b=3, *, c=2: 0, False),
        (lambda a, d=0, b=1, *, c=2: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, /, b=1, *, c=2: 0, False),
        (lambda a, b=1, *, c=2, d: 0, False),
    ],
)
def test_only_a_signature_that_breaks_a_call_loses_a_fact(later, compatible):
    before = set(interface.keyword_facts("f", lambda a, b=1, *, c=2: 0))
    assert (before <= set(interface.keyword_facts("f", later))) == compatible
