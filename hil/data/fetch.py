"""Downloading HAPT into the place where the harness looks for it."""

import tempfile
from pathlib import Path

from hil.data.hapt import load_hapt
from hil.errors import InputError
from hil.paths import cache_dir

FETCH_COMMAND = "hil data fetch"
URL = (
    "https://archive.ics.uci.edu/static/public/341/"
    "smartphone+based+recognition+of+human+activities+and+postural+transitions.zip"
)


def fetched_path() -> Path:
    return cache_dir() / "hapt.zip"


def fetch(url: str) -> Path:
    """Download the archive. It takes the default place only once its windows have been checked."""
    with tempfile.TemporaryDirectory(dir=cache_dir()) as folder:
        draft = Path(folder, "hapt.zip")
        try:
            _download(url, draft)
            load_hapt(draft, called=url)
        except OSError as error:  # what requests raises, too
            raise InputError(
                f"could not download {url}: {error}; a copy that you get another way "
                "can be given with HIL_DATA"
            ) from error
        return draft.replace(fetched_path())


def _download(url: str, path: Path) -> None:
    import requests
    from rich.progress import DownloadColumn, Progress

    with requests.get(url, stream=True, timeout=30) as response, path.open("wb") as file:
        response.raise_for_status()
        with Progress(*Progress.get_default_columns(), DownloadColumn()) as bar:
            task = bar.add_task("HAPT", total=response.raw.length_remaining)
            for chunk in response.iter_content(1 << 16):
                bar.advance(task, file.write(chunk))
