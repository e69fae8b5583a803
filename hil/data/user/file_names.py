"""Which files are takes, and what their names say: the class, the subject and the part."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from hil.data.faults import PlacedError
from hil.data.listing import File
from hil.data.matching import in_order
from hil.data.user.sidecar import to_add

SUFFIXES = (".csv", ".tsv", ".txt", ".npz", ".npy", ".json")
PART_NAMES = {"train": 0, "training": 0, "val": 1, "validation": 1, "test": 2, "testing": 2}
_NO_TAKE = re.compile(r"(^|/)(meta/[^/]*|(readme|licen[cs]e|metadata|annotation)\.\w+)$", re.I)
# Phone apps, MetaBase and WISDM write one file for each sensor, often with the very same headings.
_SENSOR = re.compile(
    r"(total|linear ?)?accelerometer|(total|linear ?)acceleration|gyroscope|magnetometer"
    r"|(?<![^/])(gravity|orientation|barometer|location)(?=\.csv)"
    r"|(?<=_)(accel|gyro)(?=[_.])",
    re.I,
)
_APPS_OWN_NAME = re.compile(rf"(raw data|{_SENSOR.pattern})\.csv", re.I)
_WORDS = re.compile(r"[^\W\d_]{2,}([ _-][^\W\d_]{2,})*")
_FIELDS = {
    "*": "[^/]*?",
    "{number}": r"\d+",
    "{label}": "(?P<label>[^/]+?)",
    "{subject}": "(?P<subject>[^/]+?)",
}


class FileNames:
    def __init__(self, found: Sequence[File], pattern: str | None, data_name: str) -> None:
        self._data_name = data_name
        wanted = _compile(pattern or "*")
        self.has_label, self.has_subject = (it in wanted.groupindex for it in ("label", "subject"))
        self._matches = {
            file.name: match
            for file in found
            if file.suffix in SUFFIXES and (len(found) == 1 or not _NO_TAKE.search(file.name))
            if (match := wanted.search(file.name))
        }
        self.files = sorted((it for it in found if it.name in self._matches), key=_by_name)
        self.left_out = [file.name for file in found if file.name not in self._matches]
        if not self.files:
            fitting = f" that fits the sidecar's files = {pattern!r}" if pattern else ""
            others = f"; it has {', '.join(self.left_out[:3])}" if self.left_out else ""
            raise ValueError(f"it holds no {', '.join(SUFFIXES)} file{fitting}{others}")
        self._refuse_mixed_sensors(pattern)
        tops = [file.name.partition("/")[0].casefold() for file in self.files]
        if len(tops) > 1:  # as train.csv beside test.csv
            tops = [top.removesuffix(it.suffix) for top, it in zip(tops, self.files, strict=True)]
        self.parts = [PART_NAMES[top] for top in tops] if {*tops} <= {*PART_NAMES} else None

    def place(self, number: int, within: str) -> str:
        """With the name of that file before it. A data set of one file has been named already."""
        name = self.files[number].name
        return within if name == self._data_name else f"{name}: {within}"

    def subject(self, file: File) -> str:
        return self._matches[file.name]["subject"] if self.has_subject else "all"

    def label(self, file: File) -> str:
        if self.has_label:
            return self._matches[file.name]["label"]
        return self._labels[file.name]

    @cached_property
    def label_source(self) -> str:
        if self.has_label:
            return "{label} in the sidecar's files"
        in_folders = any(len(path) > 1 for path in self._paths.values())
        return "each file's subfolder" if in_folders else "each file's name, up to its first dot"

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        """Without the part's folder, and without a name that an app gives to all its files."""
        paths = {file.name: file.name.split("/")[self.parts is not None :] for file in self.files}
        return {
            name: (path[:-1] if path and _APPS_OWN_NAME.fullmatch(path[-1]) else path)
            or [self._data_name]
            for name, path in paths.items()
        }

    @cached_property
    def _labels(self) -> dict[str, str]:
        """The subfolder, or else the file's name; but not where that is likely to be no class."""
        for name, path in self._paths.items():
            if len(path) > 2:
                below = "/*" * (name.count("/") - (self.parts is not None) - 1)
                raise PlacedError(
                    f"either folder of {name} could be its class; if the outer one is the subject "
                    f"and the inner one the class, {to_add(files='{subject}/{label}' + below)}"
                )
        labels = {name: path[0].partition(".")[0] for name, path in self._paths.items()}
        shapes: dict[str, str] = {}
        for name, label in labels.items():
            other = shapes.setdefault(re.sub(r"\d+", "0", label), label)
            if other != label and (words := _WORDS.search(label)):
                before, after = label[: words.start()], label[words.end() :]
                guess = (before and f"*{before[-1]}") + "{label}" + re.split(r"\d", after)[0]
                guess += "{number}*" if re.search(r"\d", after) else ".*" * ("/" not in name)
                below = "/*" * (name.count("/") - (self.parts is not None))
                raise PlacedError(
                    f"{other!r} and {label!r} look like takes of one class, not like two classes; "
                    f"if that class is {words[0]!r}, {to_add(files=guess + below)}"
                )
        return labels

    def _refuse_mixed_sensors(self, pattern: str | None) -> None:
        found = (_SENSOR.search(file.name.rpartition("/")[2]) for file in self.files)
        sensors = Counter(match[0] for match in found if match)
        if len({sensor.casefold() for sensor in sensors}) > 1:
            first = min(
                sensors, key=lambda name: (not name.lower().startswith(("tot", "acc")), name)
            )
            whole = any(fnmatchcase(f"/{file.name}", f"*/{first}.csv") for file in self.files)
            guess = f"{first}.csv" if whole else f"{(pattern or '*').rstrip('*')}*{first}*"
            raise ValueError(
                f"it has files of several sensors ({', '.join(sorted(sensors))}), and only one "
                f"can be read; for example, {to_add(files=guess)}"
            )


def _by_name(file: File) -> tuple[list[str | int], str]:
    return in_order(file.name.casefold()), file.name


def _compile(pattern: str) -> re.Pattern[str]:
    """It must fit the end of a path, from the start of a name."""
    pieces = re.split(r"(\*|\{[^}]*\})", re.sub(r"\*+", "*", pattern).replace(".zip/", "/"))
    fields = Counter(pieces[1::2])
    if fields.keys() - _FIELDS.keys() or max(fields["{label}"], fields["{subject}"]) > 1:
        raise ValueError(
            f"files = {pattern!r} in the sidecar may hold *, {{number}}, "
            "one {label} and one {subject}"
        )
    body = "".join(_FIELDS.get(piece) or re.escape(piece) for piece in pieces)
    return re.compile(rf"(?:^|/){body}$", re.I)
