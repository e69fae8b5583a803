"""Rules of the source's layout that the import layers cannot state."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = sorted((ROOT / "hil").rglob("*.py"))


def test_no_class_name_means_two_things():
    names = Counter(
        name for path in SOURCES for name in re.findall(r"(?m)^class ([A-Z]\w*)", path.read_text())
    )
    assert names["BoardRun"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_a_users_path_is_expanded_in_the_one_way_that_cannot_raise():
    assert [path.name for path in SOURCES if "expanduser(" in path.read_text()] == ["paths.py"]
