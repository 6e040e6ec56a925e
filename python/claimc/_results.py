"""A folder of results, as tables."""

import hashlib
import io
import json
from functools import cached_property
from html import escape
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

import pandas as pd

from . import _core
from ._messages import fault

__all__ = ["Results", "read_results"]

# Left to guess, pandas would take the id `007` for a number and the group `NA` for nothing.
_NAMES = ["object", "claim", "method", "sample", "group", "stratum", "complement"]
_TYPES: dict[str, Any] = {
    **dict.fromkeys([*_NAMES, "verdict", "reason", "evidence"], str),
    **dict.fromkeys(["covered", "wrong_direction", "jointly_covered"], "boolean"),
    "seed": "UInt64",
}
_READING: dict[str, Any] = {"dtype": _TYPES, "keep_default_na": False, "na_values": [""]}
# Older versions lose a last digit unless they are asked not to.
if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
    _READING["float_precision"] = "round_trip"

# A larger page would swell the notebook.
_LARGEST_EMBEDDED = 1 << 20


def read_results(out: str | PathLike[str] = "results") -> "Results":
    """Opens results that were written earlier, once `claimc verify` has passed them."""
    out = expanduser(out)
    return Results(out, _core.command(["verify", "--", out])[0])


class Results:
    """What `run` wrote to the folder `path`. Each table is read when it is first used."""

    #: The files, where there is no folder.
    _kept: dict[str, bytes] | None = None

    def __init__(self, path: str | PathLike[str], text: str) -> None:
        self.path = Path(path).absolute()
        self._text = text.rstrip()
        manifest = json.loads((self.path / "manifest.json").read_bytes())
        #: The lock's digest, or None if the study is exploratory.
        self.digest: str | None = manifest["registration"]["digest"]
        self._digests: dict[str, str] = {
            name: digest
            for stage in manifest["stages"]
            for name, digest in stage["outputs"].items()
        }

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """A row for each method of each leaderboard."""
        boards = json.loads(self._read("leaderboard.json"))["leaderboards"]
        return pd.DataFrame([_row(board, entry) for board in boards for entry in board["methods"]])

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """The radius of each stratum."""
        return self._table("calibration.csv")

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """The verdict on each evaluation sample."""
        return self._table("verdicts.csv")

    @cached_property
    def audit(self) -> pd.DataFrame:
        """The rows of `verdicts`, held against the truth."""
        return self._table("audit.csv")

    @property
    def report(self) -> str:
        """The page `report.html`."""
        return self._read("report.html").decode()

    def _keep(self) -> None:
        self._kept = {name: self._read(name) for name in self._digests}

    def _table(self, name: str) -> pd.DataFrame:
        return table_of(self._read(name))

    def _read(self, name: str) -> bytes:
        if name not in self._digests:
            raise fault("missing-stage", f"{self.path} has no {name}", "run the whole study")
        content = self._unchanged(name)
        if content is None:
            message = f"{self.path / name} has changed since these results were made"
            raise fault("altered", message, "open the folder anew with `claimc.read_results`")
        return content

    def _unchanged(self, name: str) -> bytes | None:
        """A later run into the same folder must not pass for this one."""
        if self._kept is not None:
            return self._kept.get(name)
        path = self.path / name
        content = path.read_bytes() if path.is_file() else b""
        return content if hashlib.sha256(content).hexdigest() == self._digests.get(name) else None

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        html = f"<pre>{escape(self._text)}</pre>"
        page = self._unchanged("report.html")
        if page is not None and len(page) <= _LARGEST_EMBEDDED:
            frame = f'sandbox width="100%" height="700" srcdoc="{escape(page.decode())}"'
            html += f"<details><summary>The report</summary><iframe {frame}></iframe></details>"
        return html


def table_of(content: bytes) -> pd.DataFrame:
    table: pd.DataFrame = pd.read_csv(io.BytesIO(content), **_READING)
    return table


def _row(board: dict[str, Any], entry: dict[str, Any]) -> dict[str, Any]:
    row = {"leaderboard": board["name"], "method": entry["method"]}
    for score in ("q", "s", "s_recalibrated"):
        standing = entry.get(score) or {}
        row[score] = standing.get("value")
        row |= {f"{score}_{part}": standing.get(part) for part in ("lower", "upper", "rank")}
    for column in ("q_winner", "s_winner", "s_winner_recalibrated"):
        row[column] = entry["method"] in board[column.replace("winner", "winners")]
    row["guarantee_failed"] = bool(entry.get("failed_guarantees"))
    rates = ("wrong_supports", "true_cases", "coverage", "wrong_direction_rate", "invalid_rate")
    row |= {key: entry.get(key) for key in rates}
    return row | {"comparison": board["comparison"], "shifted": bool(board.get("shifted"))}
