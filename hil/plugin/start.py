"""Turning a pytest session into a run."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest
from pydantic import TypeAdapter

from hil.bench.inputs import load_inputs
from hil.bench.run_folder import resume_run, start_run
from hil.errors import HilError, InputError, RigError
from hil.files import explained
from hil.model.file import model_path
from hil.options import PATH_OPTIONS, Options
from hil.paths import project_file, user_path
from hil.plugin.boards import Boards
from hil.plugin.ending import Ender
from hil.plugin.faults import Faults
from hil.plugin.html_report import Attachments, HtmlReport
from hil.plugin.outcomes import Selection
from hil.plugin.shipped import ShippedSuite
from hil.plugin.signals import Signals
from hil.plugin.terminal import Terminal
from hil.results.record.folder import RunRecord
from hil.rig import find_rig_file, load_rig
from hil.signals import on_stop_signal

# With any of these options pytest runs no test, so nothing is loaded or written.
ONLY_LOOKS = (
    "collectonly",
    "help",
    "markers",
    "showfixtures",
    "show_fixtures_per_test",
    "setupplan",
)


def start(config: pytest.Config) -> None:
    if config.args_source is not pytest.Config.ArgsSource.ARGS:
        config.pluginmanager.register(ShippedSuite(), "hil-suite")
    try:
        _start(config)
    except HilError as error:
        pytest.exit(str(error), error.exit_code)
    except OSError as error:
        pytest.exit(f"the host failed: {error}", RigError.exit_code)


def _start(config: pytest.Config) -> None:
    register = config.pluginmanager.register
    if any(config.getoption(name, False) for name in ONLY_LOOKS):
        options, _ = _options(config)
        names = tuple(board.name for board in load_rig(options.rig).select(options.board))
        register(Boards(config, names, options), "hil-boards")
        return

    config.add_cleanup((held := ExitStack()).close)
    if handed := getattr(config, "workerinput", None):
        config.option.loadgroup = True
        record = RunRecord(Path(handed["hil_run"]))
        inputs = load_inputs(TypeAdapter(Options).validate_json(handed["hil_options"]))
    else:
        options, resumed = _options(config)
        inputs = load_inputs(options)
        out = _path(config.option.hil_out)
        record = resume_run(inputs, resumed, held) if resumed else start_run(inputs, out, held)
        if config.getoption("dist", "no") != "no":
            config.option.dist = "loadgroup"  # a board's tests stay with one worker
        ender = Ender(config, record, asked_for=bool(out or resumed))
        register(ender, "hil-ender")
        register(HtmlReport(ender), "hil-html")
        register(Terminal(inputs, ender), "hil-terminal")
    register(Boards(config, inputs.boards, inputs.options, (inputs, record)), "hil-boards")
    if not handed or handed["workerid"] == "gw0":  # every worker collects the same tests
        register(Selection(record), "hil-selection")
    register(Attachments(record), "hil-attachments")
    register(Faults(), "hil-faults")
    register(signals := Signals(record), "hil-signals")
    held.enter_context(on_stop_signal(signals.stop))


def _options(config: pytest.Config) -> tuple[Options, RunRecord | None]:
    """The command line over the defaults, or over the options of the run that it resumes."""
    given = {name: config.getoption(f"hil_{name}") for name in vars(Options())}
    if given["windows"] is not None and given["windows"] < 1:
        raise InputError("--hil-windows must be at least 1")
    resume = _path(config.option.hil_resume)
    resumed = RunRecord(resume.resolve()) if resume else None
    if resumed is None:
        chosen: dict[str, Any] = {
            "rig": find_rig_file(),
            "data": os.environ.get("HIL_DATA") or None,
            "budgets": project_file("budgets.toml"),
        }
    elif (out := _path(config.option.hil_out)) and out.resolve() != resumed.path:
        raise InputError("--hil-resume continues in the run's own folder, so leave out --hil-out")
    else:
        chosen = dict(vars(resumed.info().options))
    chosen |= {name: value for name, value in given.items() if value is not None}
    if chosen.get("model"):
        chosen["model"] = model_path(chosen["model"])
    chosen |= {name: _path(chosen[name]) for name in PATH_OPTIONS if name in chosen}
    if baseline := chosen.get("baseline"):
        chosen["baseline"] = baseline.resolve()  # reports/latest is about to move
    with explained("the command line"):
        return TypeAdapter(Options).validate_python(chosen), resumed


def _path(text: str | Path | None) -> Path | None:
    if text == "":  # most likely a shell variable that was never set
        raise InputError("a --hil option was given an empty path")
    return None if text is None else user_path(text).absolute()
