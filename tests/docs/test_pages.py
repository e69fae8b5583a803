"""The manual agrees with the product."""

import re
import shlex
from pathlib import Path

import pytest

from hil.bench.limits import load_rules
from hil.cli import COMMANDS, main
from hil.options import OPTIONS
from hil.plugin.suite import test_bench
from hil.results.verdict import Verdict
from tests.support.manual import DOCS, example
from tests.support.running import call_in

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        assert not anchor or anchor in anchors(path)


def test_every_page_command_option_and_test_is_listed():
    readme, running = PAGES[0].read_text(), (ROOT / "docs" / "running.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    assert [name for name in COMMANDS if f"hil {name}" not in readme] == []
    names = [f"--hil-{name}" for name in OPTIONS] + [
        n for n in vars(test_bench) if n.startswith("test_")
    ]
    assert [name for name in names if f"`{name}" not in running] == []


def test_the_readmes_figures_are_those_of_the_pages_that_it_names():
    row = r"^\|.+\|.+\| ([\d.,]+(?: ± [\d.]+)?)[^|]*\| \w+ \|$"
    figures = re.findall(row, PAGES[0].read_text(), re.M)
    pages = "".join((DOCS / name).read_text() for name in ("performance.md", "paper.md"))
    assert len(figures) == 5
    assert [figure for figure in figures if figure not in pages] == []


def test_the_budgets_example(tmp_path):
    (tmp_path / "budgets.toml").write_text(example("verdicts.md", "toml"))
    assert load_rules(tmp_path / "budgets.toml", [])[-1].limits["macro_f1"].min == 0.9


def test_the_fixtures_example(tmp_path):
    main(["init", str(tmp_path)])
    (tmp_path / "test_example.py").write_text(example("writing-tests.md", "python"))
    run = call_in(tmp_path, pytest.main, "test_example.py", "--hil-windows=1")
    assert run.code == 0, run.output
    assert len(run.tests("passed")) == 2
    assert run.metrics("uno")["duty_cycle_power"]["verdict"] == "pass"


def test_every_verdict_is_listed_in_order_with_its_exit_code():
    rows = re.findall(r"^\| ([a-z ]+) \| (\d) \|", (DOCS / "verdicts.md").read_text(), re.M)
    assert rows == [(verdict, str(verdict.exit_code)) for verdict in Verdict]


@pytest.mark.slow
def test_the_tutorial(tmp_path):
    blocks = re.findall(r"^```sh\n(.*?)^```", (DOCS / "tutorial.md").read_text(), re.S | re.M)
    folder, codes = tmp_path, []
    for program, *words in map(shlex.split, "".join(blocks).splitlines()):
        if program == "cd":
            folder /= words[0]
        else:
            codes.append(call_in(folder, main, *words).code)
    assert codes == [0, 0, 7, 0]
