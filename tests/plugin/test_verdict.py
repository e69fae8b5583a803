"""Runs that must not pass, and must blame the right party, whatever the user selects."""

import json
import os
import random
import re
import shlex
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from hil.bench.nightly import night
from hil.cli import main
from hil.results.history.store import History
from hil.results.record.folder import RunRecord
from tests.support.running import call_harness, call_in, run_harness

SMALL = ("--board=uno", "--hil-windows=3")
EXIT_CODES = {  # gravest first
    "failed": 1,
    "internal error": 3,
    "regression": 7,
    "rig fault": 6,
    "bad input": 4,
    "partial": 2,
    "undecided": 8,
    "no tests": 5,
    "passed": 0,
}
# One image serves every test: ./how.json changes only what the host knows of the engine.
ENGINE = '''
import json
from pathlib import Path

import numpy as np

from hil.testing import Engine, Trajectory

SOURCE = """#include "hil_model.h"
int16_t hil_model_state[1];
void hil_model_reset(void) { hil_model_state[0] = 0; }
void hil_model_step(const int16_t *sample) { hil_model_state[0] = sample[0]; }
void hil_model_result(int32_t *out) { for (int i = 0; i < HIL_OUTPUTS; i++) out[i] = 0; }
"""


def engine(isa):
    how = json.loads(Path(__file__).with_name("how.json").read_text())
    outputs = how.get("outputs", 1)

    def reference(counts):
        states = counts[:, :, :1] + np.int16(how.get("wrong", 0))
        return Trajectory(states, np.zeros((len(counts), outputs), np.int32))

    right = None if how.get("blind") else reference
    return Engine("mine", {"model.c": SOURCE}, 3, 1, outputs, right)
'''


class Project:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.write("pytest.ini", "[pytest]")
        self.write("engine.py", ENGINE)
        self.engine()

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def engine(self, **how):
        self.write("how.json", json.dumps(how))

    def limits(self, *lines):
        self.write("budgets.toml", "\n".join(["[[rule]]", "[rule.limits]", *lines]))

    def tests(self, *bodies):
        head = "import os, pytest\nfrom hil.errors import *\n"
        tests = (f"def test_own{n}(hil_board):\n    {body}\n" for n, body in enumerate(bodies))
        self.write("test_own.py", head + "".join(tests))

    def mark_all(self, mark):
        hook = "def pytest_collection_modifyitems(items):\n"
        self.write("conftest.py", f"{hook}    for item in items: item.add_marker({mark!r})")

    def run(self, *options):
        return shown_alike(call_harness(self.folder, *SMALL, "--hil-engine=engine.py", *options))

    def resume(self, *options):
        return call_harness(self.folder, "--hil-resume=reports/latest", *options)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # files change within one second
    return Project(tmp_path / "project")


def shown_alike(run):
    """Sets `run.verdict`, once every place that shows it has been seen to agree."""
    run.verdict = verdict = run.results["verdict"]
    assert run.code == run.results["run"]["exit_code"] == EXIT_CODES[verdict], run.output
    assert f"verdict: {verdict} (exit code {run.code})" in run.output
    page = (run.folder / "report.html").read_text()
    assert re.findall(r'class="verdict [^>]*>\s*<h1>(.*?)<', page) == [verdict.capitalize()]
    junit = ElementTree.parse(run.folder / "junit.xml")
    assert junit.find(".//property[@name='verdict']").get("value") == verdict
    red = junit.findall(".//failure") + junit.findall(".//error")
    assert bool(red) == (verdict != "passed")
    history = History(Path(os.environ["HIL_HISTORY"]))
    assert [entry.status for entry in history.named(run.results["run"]["id"])] == [verdict]
    assert last_in_history() == verdict
    return run


def last_in_history():
    return re.search(r"Last run:.*?badge [^>]*>(.*?)<", history_page(), re.S)[1]


def history_page():
    return Path(os.environ["HIL_HISTORY"], "history.html").read_text()


FAULTS = {  # what each makes of a run, and the limit or test that brings it about
    "mismatch": ("failed", None, None),
    "budget": ("failed", "step_cycles_max.max = 1", None),
    "assertion": ("failed", None, "assert False"),
    "crash": ("internal error", None, "hil_board.wait(None)"),
    "regression": ("regression", None, None),
    "pace": ("rig fault", "achieved_rate_percent.min = 150", None),
    "cable": ("rig fault", None, "raise RigError('a loose cable')"),
    "input": ("bad input", None, "hil_board.stream([1])"),
    "limit": ("undecided", "macro_f1.min = 0.9", None),
    "interrupt": ("partial", None, "raise KeyboardInterrupt"),
}


@pytest.mark.parametrize(
    "seed", [*range(10), *(pytest.param(n, marks=pytest.mark.slow) for n in range(10, 70))]
)
def test_every_place_shows_the_gravest_of_any_mix_of_faults(project, seed, monkeypatch):
    choice = random.Random(seed)
    names = list(FAULTS)
    # Every fault is the gravest once in ten seeds, among a random few of those after it.
    first = seed % len(names)
    mix = [names[first], *(name for name in names[first + 1 :] if choice.random() < 0.4)]
    options = ["-k", choice.choice(["", "own or warmup", "not exact and not cycles and not rig"])]
    if "regression" in mix:
        baseline = project.run().folder / "results.json"
        quicker = json.loads(baseline.read_text())
        quicker["boards"]["uno"]["metrics"]["step_cycles_max"]["value"] /= 2
        baseline.write_text(json.dumps(quicker))
        options.append(f"--hil-baseline={baseline.parent}")
    project.engine(wrong="mismatch" in mix)
    project.limits(*filter(None, (FAULTS[name][1] for name in mix)))
    project.tests(*filter(None, (FAULTS[name][2] for name in mix)))
    expected = min((FAULTS[name][0] for name in mix), key=list(EXIT_CODES).index)
    assert project.run(*options).verdict == expected, mix

    def child(words, deadline, log, stopping):
        return call_in(project.folder, main, *words).code

    monkeypatch.setattr(night, "run_hil", child)
    monkeypatch.setattr(night, "RESUMES", 0)
    monkeypatch.setattr("hil.bench.nightly.job.fetched_path", lambda: project.folder)
    project.write("lab.toml", 'allow_generated_data = true\n[boards.uno]\nport = "emulator"')
    words = ["--hil-rig=lab.toml", "--allow-emulated", "--hil-engine=engine.py", *SMALL, *options]
    log = call_in(project.folder, main, "nightly", *words)
    assert log.code == EXIT_CODES[expected], log.output
    assert f"realtime: {expected}. " in log.output
    assert log.output.endswith(f"Nightly: {expected} (exit code {log.code})\n")


def test_a_stage_that_was_left_out_is_not_checked_and_nothing_is_left_to_do(project):
    project.limits("power_active_mw.max = 0.001", "step_cycles_max.max = 1")
    run = project.run("-k", "flash")
    assert (run.verdict, run.results["run"]["partial"]) == ("passed", False)
    for shown in (run.output, (run.folder / "report.html").read_text()):
        assert "stream: not run" in shown
        assert "power trials: not run" in shown
        assert "--hil-resume" not in shown
        assert "stopped early" not in shown


def test_a_fault_that_a_test_is_marked_to_expect_still_counts(project):
    project.engine(wrong=1)
    project.mark_all("xfail")
    run = project.run()
    assert (run.verdict, run.tests("failed")) == ("failed", {})


@pytest.mark.parametrize(
    ("limit", "options", "outputs", "reason"),
    [
        ("macro_f1.min = 0.9", [], 1, "one output for each class"),
        ("macro_f1.min = 0", [], 6, "generated motion says nothing"),
        ("weight_bytes.max = 9", ["-k", "flash"], 1, "does not state its weight_bytes"),
        ("deadline_misses.max = 0", ["--hil-pace=burst"], 1, "--hil-pace burst"),
    ],
)
def test_a_limit_that_could_not_be_judged_is_undecided(project, limit, options, outputs, reason):
    project.engine(outputs=outputs)
    project.limits(limit)
    run = project.run(*options)
    assert run.verdict == "undecided"
    assert reason in run.output


def test_a_figure_that_the_baseline_judged_may_be_left_out_but_not_lost(project):
    project.tests("hil_board.record('wake_ms', 1, max=2)")
    baseline = f"--hil-baseline={project.run().folder}"
    assert project.run(baseline, "-k", "not own0 and not power and not energy").verdict == "passed"
    for body in ("pass", "pytest.skip()"):
        project.tests(body)
        assert project.run(baseline).verdict == "regression"
    project.tests()
    project.engine(blind=True)
    lost = project.run(baseline, "-k", "not baseline")
    assert lost.verdict == "regression"
    assert re.findall(r"^(.*): .* to none", lost.results["findings"][0]["message"], re.M) == [
        "Bit-exact",
        "wake_ms",
    ]


def test_the_rig_is_judged_on_what_the_users_tests_added(project):
    project.limits("retries.max = 0")
    project.write(
        "test_own.py",
        "from hil.results.record.facts import Event\n"
        "def test_mine(hil_board):\n"
        "    with hil_board._watching():\n"
        "        hil_board._connection.note(Event(kind='link retry', detail='a loose cable'))",
    )
    run = project.run()
    assert (run.verdict, list(run.tests("failed"))) == ("rig fault", ["test_rig[uno]"])


@pytest.mark.parametrize("windows", [3, 30])
def test_constant_outputs_fail_on_real_data(project, hapt_path, windows):
    project.engine(outputs=6)
    run = project.run(f"--hil-data={hapt_path}", f"--hil-windows={windows}", "-k", "bit_exact")
    assert run.verdict == "failed"
    assert "no better than chance" in run.output


def test_a_class_that_was_never_streamed_is_named_and_meets_no_limit(project, hapt_path):
    project.limits("macro_f1.min = 0.5")
    run = shown_alike(
        call_harness(project.folder, *SMALL, f"--hil-data={hapt_path}", "-k", "accur")
    )
    assert (run.verdict, run.values("uno")["macro_f1"] >= 0.5) == ("undecided", True)
    assert "which the streamed data lacks" in run.metrics("uno")["macro_f1"]["note"]
    assert run.metrics("uno")["warmup_median_samples"]["source"] == "reference"


def test_a_crash_of_the_harness_is_no_fault_of_the_firmware(project, monkeypatch):
    monkeypatch.setattr("hil.link.client.Client.stream", lambda *_, **__: 1 / 0)
    run = project.run()
    assert run.verdict == "internal error"
    assert "Firmware fault" not in run.output


ONCE = "os.path.exists('{0}') or (os.mkdir('{0}'), {1})"


def test_a_resume_mends_the_rigs_fault_but_not_a_failed_test(project):
    cable = ONCE.format("cable", "exec('raise RigError(1)')")
    project.tests(cable)
    assert project.run().verdict == "rig fault"
    assert shown_alike(project.resume()).verdict == "passed"
    project.tests(ONCE.format("flaky", "pytest.fail('once')"), cable.replace("cable", "again"))
    assert project.run().verdict == "failed"
    resumed = shown_alike(project.resume())
    assert (resumed.verdict, list(resumed.tests("failed"))) == ("failed", ["test_own0[uno]"])


def test_a_resume_from_another_folder_does_not_drop_the_projects_tests(project, tmp_path):
    project.tests(ONCE.format("stop", f"os.kill(os.getpid(), {signal.SIGTERM})"), "assert False")
    run = project.run()
    assert run.verdict == "partial"
    elsewhere = call_harness(tmp_path, f"--hil-resume={run.folder}")
    elsewhere.folder = run.folder
    assert shown_alike(elsewhere).verdict == "partial"
    cd, folder, _, hil, *words = shlex.split(re.search("what is left: (.*)", elsewhere.output)[1])
    assert (cd, hil) == ("cd", "hil")
    assert shown_alike(call_in(Path(folder), main, *words)).verdict == "failed"


def test_a_resume_cannot_loosen_what_the_run_is_held_to(project):
    baseline = project.run().folder
    project.engine(wrong=1)
    project.limits("step_cycles_max.max = 1")
    run = project.run(f"--hil-baseline={baseline}")
    before = run.results

    def refusal(*options):
        resumed = project.resume(*options)
        assert (resumed.code, run.results) == (4, before)
        return resumed.output

    assert "its baseline changed" in refusal(f"--hil-baseline={project.folder}")
    project.engine(blind=True)
    assert "its reference changed" in refusal()
    project.engine()
    assert shown_alike(project.resume()).verdict == "failed"
    before = run.results
    project.limits("step_cycles_max.max = 1e6")
    assert "its budgets changed" in refusal()


def test_a_run_over_its_budget_gets_no_green_box_in_the_history(project):
    assert main(["baseline", "accept", str(project.run().folder), "-m", "first"]) == 0
    project.run()
    assert "notice tone-pass" in history_page()
    project.tests("assert False")
    project.run("-k", "own")  # with no stream, so the charts end at the run before it
    assert "notice tone-pass" not in history_page()
    project.tests()
    project.limits("step_cycles_max.max = 1")
    page = (project.run().folder / "report.html").read_text()
    assert "notice tone-pass" not in history_page()
    assert re.search(r"Written \d{4}-", history_page())
    assert re.search(r'href="\.\./[^"/]+/report.html">Its report', page)
    assert re.search("<a [^>]*><circle", history_page())[0].count('tabindex="-1"') == 1


@pytest.mark.parametrize("name", ["list_run", "write_history_page"])
def test_a_run_that_could_not_be_saved_says_so_everywhere(project, monkeypatch, name):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(f"hil.plugin.ending.{name}", full)
    run = call_harness(project.folder, *SMALL, "--hil-engine=engine.py", "-k", "flash")
    assert (run.code, run.results["verdict"]) == (6, "rig fault")
    assert "<h1>Rig fault" in (run.folder / "report.html").read_text()
    assert ElementTree.parse(run.folder / "junit.xml").findall(".//failure")


def test_large_attachments_and_logs_are_files_beside_the_report(project):
    project.write(
        "test_own.py",
        "import base64, pytest, pytest_html\n"
        "@pytest.mark.parametrize('n', range(4))\n"
        "def test_logs(hil_board, extras, n):\n"
        "    extras.append(pytest_html.extras.text(f'{n}<é' * 300_000))\n"
        "    extras.append(pytest_html.extras.png(base64.b64encode(bytes(99_000)).decode()))\n"
        "    extras.append(pytest_html.extras.text('small'))\n"
        "    print('<b>' * 100_000)\n",
    )
    run = project.run("-k", "logs", "--html=copy/page.html")
    page = (run.folder / "report.html").read_text()
    files = [run.folder / link for link in set(re.findall(r"attachments/\w+\.\w+", page))]
    assert (len(page) < 500_000, len(files)) == (True, 12)
    contents = [file.read_bytes() for file in files]
    assert ("3<é" * 300_000).encode() in contents
    assert bytes(99_000) in contents
    assert all((project.folder / "copy" / file.relative_to(run.folder)).exists() for file in files)


def test_a_regression_counts_though_no_window_was_streamed(project):
    project.tests("hil_board.record('wake_ms', 1, max=2)")
    baseline = f"--hil-baseline={project.run().folder}"
    project.tests("hil_board.record('wake_ms', 1.9, max=2)")
    assert project.run(baseline, "-k", "own").verdict == "regression"
    assert project.run("-k", "own").verdict == "passed"
    assert shown_alike(project.resume(baseline, "-k", "nothing")).verdict == "regression"


def test_a_metric_that_missed_its_budget_is_not_replaced_by_one_that_meets_it(project):
    project.tests(
        "pytest.raises(FirmwareError, hil_board.record, 'wake_ms', 3, max=2)",
        "hil_board.record('wake_ms', 1, max=2)",
    )
    assert project.run("-k", "own").verdict == "failed"


def test_a_run_whose_tests_were_all_skipped_has_not_passed(project):
    project.mark_all("skip")
    assert project.run().verdict == "no tests"


def test_the_history_gives_no_pass_to_a_board_that_was_left_out(tmp_path):
    assert call_harness(tmp_path, "--hil-windows=1", "-k", "flash and uno").code == 0
    entries = History(Path(os.environ["HIL_HISTORY"])).latest(1)
    assert {it.board: it.status for it in entries} == {"uno": "passed", "msp430": "no tests"}


def test_the_application_is_judged_like_the_rest(project):
    def run(*options):
        return shown_alike(call_harness(project.folder, *SMALL, *options))

    baseline = run().folder / "results.json"
    smaller = json.loads(baseline.read_text())
    smaller["boards"]["uno"]["metrics"]["power_standalone_mw"]["value"] /= 2
    baseline.write_text(json.dumps(smaller))
    assert run(f"--hil-baseline={baseline.parent}", "-k", "application").verdict == "regression"
    project.limits("application_flash_bytes.max = 1")
    over = run("-k", "battery")
    assert (over.verdict, over.results["run"]["partial"]) == ("failed", False)
    assert "its sensor" in project.resume("--hil-sensor=mpu6050", "-k", "flash").output
    assert "its application changed" in project.resume("--hil-app=.", "-k", "flash").output


@pytest.mark.parametrize(("most", "verdict"), [(0.001, "failed"), (1e6, "rig fault")])
def test_power_trials_that_a_resume_withdraws_leave_no_pass(project, most, verdict):
    project.limits(f"power_active_mw.max = {most}")
    board = RunRecord(project.run("-k", "idle_power").folder).board("uno")
    unzeroed = board.info().meters[0].model_copy(update={"offset_amps": 21e-6})
    board.save_info(board.info().model_copy(update={"meters": (unzeroed,)}))
    assert shown_alike(project.resume("-k", "flash")).verdict == verdict
    assert shown_alike(project.resume()).verdict == verdict.replace("rig fault", "passed")


def test_the_history_follows_a_run_that_was_killed(project):
    project.engine(wrong=1)
    project.tests("os.kill(os.getpid(), 9)")
    assert run_harness(project.folder, *SMALL, "--hil-engine=engine.py").code == -signal.SIGKILL
    assert last_in_history() == "unfinished"
    assert call_in(project.folder, main, "report").code == 0
    assert last_in_history() == "failed"
