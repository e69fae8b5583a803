"""Where the shipped files, the user's project and the user's cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent
# A wheel carries firmware/ and fixtures/ inside the package; a checkout has them beside it.
_SHIPPED = _PACKAGE if (_PACKAGE / "firmware").is_dir() else _PACKAGE.parent

SUITE = _PACKAGE / "plugin" / "suite"
FIRMWARE = _SHIPPED / "firmware"
FIXTURES = _SHIPPED / "fixtures"
DEFAULT_MODEL = FIXTURES / "model.json"
PYTEST_SETTINGS = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg"),
)


def user_path(text: str | Path) -> Path:
    """As in a shell, a `~name` that is no user stays as it is. Path.expanduser would raise."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def pytest_settings(folder: Path) -> Path | None:
    """The file that makes this folder a pytest project."""
    return next((folder / name for name in PYTEST_SETTINGS if (folder / name).is_file()), None)


def project_file(name: str) -> Path | None:
    """In the working folder, else at the top of the project that this folder is part of."""
    here = Path.cwd()
    top = next(filter(pytest_settings, (here, *here.parents)), here)
    # A broken link counts: it must fail the run, and not leave it with the defaults.
    return next(filter(os.path.lexists, (here / name, top / name)), None)


def cache_dir(*parts: str) -> Path:
    """A folder in the user's cache (HIL_CACHE overrides its place), made on first use."""
    folder = Path(os.environ.get("HIL_CACHE") or user_cache_path("fastgrnn-hil"), *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder.absolute()
