"""Closing a run: its verdict as exit code, results.json, junit.xml, report.html and history."""

import os
import shutil
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest

from hil.bench.run_folder import list_run
from hil.errors import HilError, RigError
from hil.paths import user_path
from hil.plugin import junit
from hil.plugin.outcomes import Outcomes
from hil.results.history.places import history_of
from hil.results.history.store import History
from hil.results.judging import save_results
from hil.results.record.facts import SUITE_FILE, Ending, Trouble
from hil.results.record.folder import RunRecord
from hil.results.report import rebuild
from hil.results.report.history_page import write_history_page
from hil.results.summary import Results
from hil.results.verdict import ERRORS, Verdict

FILES = {"htmlpath": "report.html", "xmlpath": "junit.xml"}
ATTACHMENTS = "attachments"


class Ender:
    def __init__(self, config: pytest.Config, record: RunRecord, *, asked_for: bool) -> None:
        """A folder that was not `asked_for` is removed again if no test used a board."""
        self.record = record
        self.kept = True
        self.results: Results | None = None
        self.troubles: list[str] = []  # what could not be saved
        self._config = config
        self._asked_for = asked_for
        self._outcomes = Outcomes(record)
        config.pluginmanager.register(self._outcomes, "hil-outcomes")
        self._elsewhere: dict[str, Path] = {}  # where the user's --html and --junitxml point
        config.option.self_contained_html = True
        # pytest-embedded asks for this in every test once there is a JUnit file.
        config.addinivalue_line("filterwarnings", "ignore:record_xml_attribute is")
        folder = str(record.path)
        if os.path.expandvars(folder) != folder:
            # Both plugins expand variables in their paths, once. Others take the paths literally.
            variables = pytest.MonkeyPatch()
            variables.setenv("HIL_RUN_FOLDER", folder)
            config.add_cleanup(variables.undo)
            folder = "$HIL_RUN_FOLDER"
        for option, name in FILES.items():
            if own := config.getoption(option, None):
                self._elsewhere[name] = user_path(os.path.expandvars(own)).absolute()
            setattr(config.option, option, f"{folder}/{name}")

    @pytest.hookimpl(wrapper=True, trylast=True)  # around the plugins that write their files
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        self.kept = self._asked_for or self._outcomes.concern_the_run
        self._outcomes.closed = True
        if self.kept:
            with self._saving(session):
                self._save(session)
        if self.results:
            junit.add_properties(self._config, self.results)
            self._tell_verdict(self.results)
        known = len(self.troubles)
        with self._saving(session):
            yield
            self._copy_elsewhere()
            if self.kept:
                write_history_page(History(history_of(self.record.path)))
            else:
                shutil.rmtree(self.record.path)
        if self.results and self.troubles[known:]:  # both files have the verdict from before
            with suppress(OSError, HilError):
                rebuild(self.record.path)
                list_run(self.record)
                junit.withdraw(self.record.path / FILES["xmlpath"], self.results)

    def _save(self, session: pytest.Session) -> None:
        interrupted, now = self._outcomes.interrupted, datetime.now(UTC).replace(microsecond=0)
        code = int(session.exitstatus)
        self.record.save_ending(Ending(finished=now, exit_code=code, interrupted=interrupted))
        self._judge(session)
        list_run(self.record)

    def _judge(self, session: pytest.Session) -> None:
        self.results = save_results(self.record)
        session.exitstatus = self.results.verdict.exit_code

    def _tell_verdict(self, results: Results) -> None:
        """Where no test failed for the verdict's reason, add one that does, for JUnit's readers."""
        error = ERRORS.get(results.verdict)
        if results.verdict is Verdict.PASSED or (error and error.fault in self._outcomes.faults):
            return
        reasons = (it.message for it in results.findings if it.verdict is results.verdict)
        text = f"{results.verdict.capitalize()}: " + "\n".join(reasons)
        nodeid, location = f"{SUITE_FILE}::verdict", (SUITE_FILE, 0, "verdict")
        for report in (
            pytest.TestReport(nodeid, location, {}, "passed", None, "setup"),
            pytest.TestReport(nodeid, location, {}, "failed", text, "call"),
            pytest.TestReport(nodeid, location, {}, "passed", None, "teardown"),
        ):
            self._config.hook.pytest_runtest_logreport(report=report)

    def _copy_elsewhere(self) -> None:
        for name, path in self._elsewhere.items():
            if path.resolve() != (self.record.path / name).resolve():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.record.path / name, path)
        page, attached = self._elsewhere.get(FILES["htmlpath"]), self.record.path / ATTACHMENTS
        if page and attached.is_dir() and page.parent.resolve() != self.record.path.resolve():
            shutil.copytree(attached, page.with_name(ATTACHMENTS), dirs_exist_ok=True)

    @contextmanager
    def _saving(self, session: pytest.Session) -> Iterator[None]:
        """What cannot be saved is the host's fault, and part of the verdict if that can be."""
        try:
            yield
        except (OSError, HilError) as error:
            self.troubles.append(f"not all of the run could be saved: {error}")
            session.exitstatus = session.exitstatus or RigError.exit_code
            with suppress(OSError, HilError):
                self.record.troubles.append(Trouble(message=self.troubles[-1]))
                self._judge(session)
