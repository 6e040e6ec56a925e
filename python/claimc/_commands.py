"""The commands that need nothing of Python but their flags."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any, TypeAlias, overload

import pandas as pd

from . import _core
from ._results import Results, table_of
from ._study import folder_of

__all__ = [
    "Explanation",
    "Findings",
    "Inspection",
    "NewVerdicts",
    "Printed",
    "Report",
    "analyze",
    "audit",
    "calibrate",
    "controls",
    "design",
    "explain",
    "fmt",
    "init",
    "inspect",
    "measure",
    "plan",
    "report",
    "verdict",
    "verify",
]

Place: TypeAlias = str | PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Printed:
    """`text` is what the command prints."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.text)}</pre>"


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Printed):
    """`data` is the command's JSON, and `tables` has each list of records in it, by its keys."""

    data: dict[str, Any]
    tables: dict[str, pd.DataFrame] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "tables", _tables(self.data))


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Printed):
    """A row for each dataset of a file, and a draft of its schema if it can have one."""

    datasets: pd.DataFrame
    draft: str | None


@dataclass(frozen=True, eq=False, repr=False)
class NewVerdicts(Printed):
    """The verdicts on a file that the study does not list, and where they were written."""

    verdicts: pd.DataFrame
    path: Path


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Printed):
    """`drawing` is the SVG file, if one was asked for."""

    drawing: Path | None


@dataclass(frozen=True, eq=False, repr=False)
class Report(Printed):
    """The page, and the figures that were saved beside it."""

    page: Path
    figures: list[Path]


def _tables(data: Mapping[str, Any], start: str = "") -> dict[str, pd.DataFrame]:
    tables: dict[str, pd.DataFrame] = {}
    for key, value in data.items():
        if isinstance(value, dict):
            tables |= _tables(value, f"{start}{key}.")
        elif isinstance(value, list) and value and all(isinstance(it, dict) for it in value):
            tables[start + key] = pd.json_normalize(value)
    return tables


def _call(name: str, *places: Place, **flags: Any) -> tuple[str, Any]:
    """A flag is left out if it is None or False, and repeated for a list or a mapping."""
    arguments = [name]
    for flag, given in flags.items():
        if isinstance(given, Mapping):
            given = [f"{key}={_text(value)}" for key, value in given.items()]
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                dashed = "--" + flag.replace("_", "-")
                arguments.append(dashed if value is True else f"{dashed}={_text(value)}")
    text, data = _core.command([*arguments, "--", *map(_text, places)])
    return text.rstrip(), json.loads(data)


def _text(value: Any) -> str:
    return expanduser(value) if isinstance(value, str | PathLike) else str(value)


def _stage(name: str, study: Place, out: Place | None, **flags: Any) -> Results:
    return Results(folder_of(study, out), _call(name, study, out=out, **flags)[0])


def init(
    dir: Place = ".",
    *,
    reference: Place | None = None,
    methods: Mapping[str, Place] | None = None,
    rows: str | slice | None = None,
    benchmark: str | None = None,
) -> Path:
    """Writes a study of your own files, of a benchmark or of an example, and gives its path."""
    if isinstance(rows, slice):
        ends = (rows.start, rows.stop, *([rows.step] if rows.step else []))
        rows = ":".join("" if it is None else str(it) for it in ends)
    _call("init", dir, reference=reference, method=methods, rows=rows, benchmark=benchmark)
    return Path(expanduser(dir), "study.toml")


def inspect(file: Place) -> Inspection:
    """Lists what a data file holds, and drafts a schema for it."""
    text, data = _call("inspect", file)
    datasets = pd.DataFrame(data["datasets"], columns=["dataset", "shape", "type", "values"])
    return Inspection(text, datasets, data["draft"])


def plan(path: Place = "study.toml", *more: Place) -> Findings:
    """Shows the cells, frames and sets that each claim will use."""
    return Findings(*_call("plan", path, *more))


def fmt(path: Place, *more: Place, check: bool = False) -> list[Path]:
    """Lays `.claim` files out, and gives those that changed. With `check`, any such is an error."""
    return [Path(it) for it in _call("fmt", path, *more, check=bool(check))[1]]


def design(study: Place = "study.toml", *, threads: int | None = None) -> Findings:
    """Tells from the validation samples what each claim can expect."""
    return Findings(*_call("design", study, threads=threads))


def measure(
    study: Place = "study.toml",
    out: Place | None = None,
    *,
    shard: str | None = None,
    threads: int | None = None,
) -> Path:
    """Does the reading ahead of `run`, or the share `"I/N"` of it, and gives the folder."""
    _call("measure", study, out=out, shard=shard, threads=threads)
    return Path(folder_of(study, out))


def calibrate(
    study: Place = "study.toml",
    out: Place | None = None,
    *,
    threads: int | None = None,
    hash_data: bool = False,
) -> Results:
    """The first stage of `run`. Its results have the `calibration`."""
    return _stage("calibrate", study, out, threads=threads, hash_data=bool(hash_data))


@overload
def verdict(
    study: Place = ..., out: Place | None = ..., *, threads: int | None = ..., hash_data: bool = ...
) -> Results: ...
@overload
def verdict(
    study: Place = ...,
    out: Place | None = ...,
    *,
    artifact: Place,
    object: str | None = ...,
    method: str | None = ...,
    seed: int | None = ...,
    stratum: str | Mapping[str, str] | None = ...,
    inputs: Place | Mapping[str, Place] | Sequence[Place] | None = ...,
    threads: int | None = ...,
    hash_data: bool = ...,
) -> NewVerdicts: ...
def verdict(
    study: Place = "study.toml", out: Place | None = None, **flags: Any
) -> Results | NewVerdicts:
    """The second stage, which adds the `verdicts`. With an `artifact`, it judges that file."""
    if flags.get("artifact") is None:
        return _stage("verdict", study, out, **flags)
    text, path = _call("verdict", study, out=out, **flags)
    return NewVerdicts(text, table_of(Path(path).read_bytes()), Path(path))


def audit(
    study: Place = "study.toml",
    out: Place | None = None,
    *,
    threads: int | None = None,
    hash_data: bool = False,
    diagnostics: bool = False,
) -> Results:
    """The third stage, which adds the `audit` and the `leaderboard`."""
    flags = {"hash_data": bool(hash_data), "diagnostics": bool(diagnostics)}
    return _stage("audit", study, out, threads=threads, **flags)


def controls(
    study: Place = "study.toml",
    out: Place | None = None,
    *,
    threads: int | None = None,
    hash_data: bool = False,
) -> Findings:
    """Tests the claims on near-exact and on meaningless predictions."""
    results = _stage("controls", study, out, threads=threads, hash_data=bool(hash_data))
    return Findings(repr(results), json.loads(results._read("controls.json")))


def analyze(
    study: Place = "study.toml",
    out: Place | None = None,
    *,
    only: str | Sequence[str] = (),
    threads: int | None = None,
    hash_data: bool = False,
) -> Findings:
    """Explains why accuracy and support disagree. The findings go by the analyses' names."""
    names = [only] if isinstance(only, str) else list(only)
    results = _stage("analyze", study, out, only=names, threads=threads, hash_data=bool(hash_data))
    names = names or ["robustness", "mechanism", "interventions", "prediction"]
    return Findings(repr(results), {it: json.loads(results._read(f"{it}.json")) for it in names})


def explain(
    study: Place = "study.toml",
    *,
    object: str | None = None,
    claim: str | None = None,
    method: str | None = None,
    seed: int | None = None,
    sample: str | int | None = None,
    draw: Place | None = None,
    threads: int | None = None,
) -> Explanation:
    """Says why one verdict came out as it did, and can `draw` its field in a new SVG file."""
    which = {"object": object, "claim": claim, "method": method, "seed": seed, "sample": sample}
    text, _ = _call("explain", study, draw=draw, threads=threads, **which)
    return Explanation(text, None if draw is None else Path(expanduser(draw)))


def report(dir: Place = "results") -> Report:
    """Draws the page again, and saves its figures and leaderboards as files."""
    text, folder = _call("report", dir)[0], Path(expanduser(dir))
    return Report(text, folder / "report.html", sorted(folder.glob("figures/*.svg")))


def verify(dir: Place = "results", *, study: Place | None = None) -> Results:
    """Checks that a folder of results is as claimc wrote it, and opens it."""
    return Results(expanduser(dir), _call("verify", dir, study=study)[0])
