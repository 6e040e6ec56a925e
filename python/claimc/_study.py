"""The commands on a study."""

import json
from dataclasses import dataclass, field
from functools import partial
from html import escape
from numbers import Integral
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from . import _cluster, _core, _messages
from ._messages import Diagnostic
from ._results import Results

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["Checked", "Lock", "check", "freeze", "run", "samples"]


@dataclass(frozen=True, eq=False)
class Checked:
    """The contracts that passed, a row for each, and the warnings and notes on them."""

    contracts: pd.DataFrame
    diagnostics: tuple[Diagnostic, ...]
    _text: str

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        shown = self.contracts.filter(["object", "claim", "coordinate", "unit"])
        table = shown.to_html(max_rows=20, na_rep="")
        return f"<pre>{escape(self._text)}</pre>{table}"


def check(
    path: str | PathLike[str] = "study.toml", *more: str | PathLike[str], data: bool = False
) -> Checked:
    """Checks `.claim` files, folders of them, or a study. `data` adds its files' headers."""
    line, records, contracts = _core.check(
        [expanduser(given) for given in (path, *more)], bool(data)
    )
    diagnostics = _messages.parse(records)
    _messages.warn_of(found for found in diagnostics if found.severity == "warning")
    notes = [found.text for found in diagnostics if found.severity == "note"]
    table = pd.DataFrame(json.loads(contracts)["contracts"])
    return Checked(table, tuple(diagnostics), "\n\n".join([*notes, line.rstrip()]))


@dataclass(frozen=True)
class Lock:
    """A frozen study's lock file, and the digest to register."""

    path: Path
    digest: str
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text


def freeze(study: str | PathLike[str] = "study.toml", *, amend: str | None = None) -> Lock:
    """Fixes a study in a lock. `amend` is the reason for changing one that is frozen already."""
    if amend is not None and not (isinstance(amend, str) and amend.strip()):
        raise ValueError("`amend` must be a text that says why the study changed")
    reason = None if amend is None else " ".join(amend.split())
    text, path, digest = _core.freeze(expanduser(study), reason)
    return Lock(path, digest, text.rstrip())


def run(
    study: str | PathLike[str] = "study.toml",
    out: str | PathLike[str] | None = None,
    *,
    client: "Client | None" = None,
    shares: int | None = None,
    threads: int | None = None,
    hash_data: bool = False,
    diagnostics: bool = False,
) -> Results:
    """Judges and ranks a study's methods, and writes the results to the folder `out`.

    With a Dask `client`, its workers do the reading, in so many `shares`. The other options are
    the command's flags.
    """
    if threads is not None and not (isinstance(threads, Integral) and 0 < threads < 1 << 16):
        raise ValueError(f"`threads` must be a whole number from 1 to 65535, not {threads!r}")
    if shares is not None and not (client and isinstance(shares, Integral) and shares > 0):
        raise ValueError("`shares` needs a `client`, and must be a whole number from 1 up")
    if client is not None and getattr(client, "status", None) != "running":
        raise ValueError("`client` must be a running client, as from `distributed.Client(cluster)`")
    study, out = expanduser(study), folder_of(study, out)
    options = {"threads": threads, "hash_data": bool(hash_data), "diagnostics": bool(diagnostics)}
    spread = None if client is None else partial(_cluster.spread, client, study, out, shares)
    return Results(out, _core.run(study, out, options, spread))


def folder_of(study: str | PathLike[str], out: str | PathLike[str] | None) -> str:
    return expanduser(Path(study).with_name("results") if out is None else out)


def samples(study: str | PathLike[str] = "study.toml") -> pd.DataFrame:
    """Each sample's object, id, position in the reference's order, role and group."""
    columns = ["object", "sample", "position", "role", "group"]
    return pd.DataFrame(_core.samples(expanduser(study)), columns=columns)
