"""The manual's examples run, its classic results are what it says, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("[bf]*/README.md")]
CLASSICS = re.findall(
    r"(?m)^\| (.*?) \| `phasediag (.*?)` \| (?:.* = )?(\S+) \| (\S+) \|$",
    (ROOT / "docs/guides/classics.md").read_text("utf-8").replace("−", "-"),
)


def read(page):
    return (ROOT / page).read_text("utf-8")


def python_of(page):
    return "".join(re.findall(r"```python\n(.*?)```", read(page), re.DOTALL))


@pytest.mark.parametrize("page", ["README.md", "docs/guides/diagrams.md"])
def test_the_examples_print_what_their_comments_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec(code := python_of(page), {})
    promised = re.findall(r"^print\(.*\)  # (.*?)…?$", code, re.MULTILINE)
    printed = capsys.readouterr().out.splitlines()
    assert promised and len(printed) == len(promised)
    assert [line[: len(start)] for line, start in zip(printed, promised, strict=True)] == promised


def test_the_tutorial(cli, capsys):
    """Its simulation is the example of `verify`, which has tests of its own."""
    solved, traced, _ = re.findall(r"(?m)^phasediag (.*)", read("docs/tutorial.md"))
    assert re.search(r"(?s)\nq +0\.41[12].*\nm +0\.55[78]", cli(*solved.split()).out)
    assert "triple point: w = 0.7, temperature = 0.7" in cli(*traced.split()).out
    exec(python_of("docs/tutorial.md"), {})
    assert capsys.readouterr().out == "F\n" and b"/Type3" not in Path("first.pdf").read_bytes()


def last_digit(number):
    return 10.0 ** -len(number.partition(".")[2])


@pytest.mark.parametrize(("result", "command", "published", "ours"), CLASSICS)
def test_a_classic_result(cli, result, command, published, ours):
    """Some authors cut their last digit off, and some round it."""
    run = cli(*command.split(), *["-o", "d.json"] * command.startswith("diagram"))
    found = re.findall(r"(?:^free_energy|^entropy|=) +(-?[0-9.]+)", run.out, re.MULTILINE)
    nearest = min(map(float, found), key=lambda value: abs(value - float(ours)))
    assert nearest == pytest.approx(float(ours), abs=min(last_digit(ours), 1e-4))
    assert nearest == pytest.approx(float(published), abs=last_digit(published))


def test_every_classic_row_is_run():
    assert len(CLASSICS) == read("docs/guides/classics.md").count("| `phasediag ") > 0


def test_every_link_leads_to_a_file_and_its_heading():
    broken = []
    for page in PAGES:
        for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', read(page)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            text = read(target) if anchor and target.exists() else ""
            headings = re.findall("(?m)^#+ (.*)", text)
            slugs = {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}
            broken += [(page.name, link)] * (not target.exists() or anchor not in slugs | {""})
    assert broken == []
