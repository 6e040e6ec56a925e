"""Samples are paired by position. Whatever labels they carry must agree with that."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from . import _core
from ._messages import fault


@dataclass
class Labels:
    """What one argument says about its samples."""

    owner: str
    #: A column or a coordinate `sample`, or the argument `ids`.
    ids: "pd.Index[Any] | None" = None
    #: An index, which may hold ids or only the numbers of rows.
    index: "pd.Index[Any] | None" = None

    def of_rows(self, rows: slice) -> "Labels":
        ids, index = (None if known is None else known[rows] for known in (self.ids, self.index))
        return Labels(self.owner, ids, index)

    def spellings(self) -> list[list[str]]:
        known = (labels for labels in (self.ids, self.index) if labels is not None)
        return [_core.sample_ids([str(label) for label in labels]) for labels in known]


def check_agreement(one: Labels, other: Labels) -> None:
    ours, theirs = one.spellings(), other.spellings()
    if one.ids is not None and other.ids is not None:
        ours, theirs = ours[:1], theirs[:1]
    # Unequal lengths are told by whoever checks the shapes.
    if not ours or not theirs or len(ours[0]) != len(theirs[0]):
        return
    if any(spelling in theirs for spelling in ours):
        return
    at = next(at for at, label in enumerate(ours[0]) if label != theirs[0][at])
    raise fault(
        "arrays",
        f"row {at} is labelled `{ours[0][at]}` in {one.owner}, "
        f"but `{theirs[0][at]}` in {other.owner}",
        "put the same samples in one order; if they are already, pass `.values` to drop the labels",
    )


def check_ids(ids: Labels, predictions: Labels) -> None:
    """Rows that pandas numbered by itself say nothing against ids, unless those are the same."""
    rows = predictions.index
    is_counted = isinstance(rows, pd.RangeIndex) and rows.equals(pd.RangeIndex(len(rows)))
    if predictions.ids is None and is_counted:
        counted = sorted(predictions.spellings()[0])
        if all(sorted(spelling) != counted for spelling in ids.spellings()):
            return
    check_agreement(ids, predictions)
