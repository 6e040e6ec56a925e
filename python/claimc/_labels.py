"""What arrays say about their samples and their axes. Samples are paired by those labels."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from . import _core
from ._messages import ClaimError, fault
from ._values import is_of

_SINCE_1970 = "seconds since 1970-01-01"


@dataclass
class Labels:
    """What one argument says about its samples."""

    owner: str
    #: A column or a coordinate `sample`, or the argument `ids`.
    ids: "pd.Index[Any] | None" = None
    #: An index, which may hold ids or only the numbers of rows.
    index: "pd.Index[Any] | None" = None
    dates: "pd.Index[Any] | None" = None

    def of_rows(self, rows: slice | list[int]) -> "Labels":
        known = (self.ids, self.index, self.dates)
        return Labels(self.owner, *(None if labels is None else labels[rows] for labels in known))

    def spellings(self) -> list[list[str]]:
        known = (labels for labels in (self.ids, self.index, self.dates) if labels is not None)
        return [_core.sample_ids([str(label) for label in labels]) for labels in known]


def labels_of(array: Any, owner: str, earlier: Sequence[Labels] = ()) -> Labels:
    """Those of its first dimension. Its dates are the list that best fits `earlier` ones."""
    if isinstance(array, pd.Series | pd.DataFrame):
        return Labels(owner, index=array.index)
    if not is_of(array, "xarray", "DataArray") or array.ndim == 0:
        return Labels(owner)
    dates = {name: found.dates() or [] for name, found in dates_of(array).items()}
    known = {date for labels in earlier if labels.dates is not None for date in labels.dates}
    lists = (dates[name] for name in ("sample", array.dims[0], "time", *dates) if name in dates)
    own = max(lists, key=lambda found: len(known.intersection(found)), default=None)
    along = {name: found for name, found in array.coords.items() if found.dims == array.dims[:1]}
    has_ids = "sample" in along and "sample" not in dates
    ids = pd.Index(along["sample"].values, name="sample") if has_ids else None
    index = array.indexes.get(array.dims[0])
    # Dates that are not decoded count from an origin that may be this array's alone.
    if index is not None and array.dims[0] in dates and index.dtype.kind in "fiu":
        index = pd.Index(dates[array.dims[0]], name=index.name)
    return Labels(owner, ids, index, None if own is None else pd.Index(own))


def dates_of(array: Any) -> dict[str, _core.Labels]:
    """A DataArray's lists of dates along its first dimension."""
    along = (found for found in array.coords.values() if found.dims == array.dims[:1])
    return {found.name: dates for found in along if (dates := coordinates(found)).dates()}


def coordinates(array: Any) -> _core.Labels:
    """One of xarray's coordinates."""
    name, values = str(array.name), np.ravel(array.values)
    unit, calendar = unit_of(array), array.attrs.get("calendar")
    if values.dtype.kind == "M":
        values, unit = (values - np.datetime64(0, "s")) / np.timedelta64(1, "s"), _SINCE_1970
    elif values.dtype.kind == "m":
        values, unit = values / np.timedelta64(1, "s"), "s"
    elif len(values) and is_of(values[0], "cftime", "datetime"):
        unit, calendar = _SINCE_1970, values[0].calendar
        values = sys.modules["cftime"].date2num(values, unit, calendar)
    if values.dtype.kind not in "fiu":
        return _core.Labels.of_texts(name, values.astype(str).tolist())
    is_single = values.dtype == np.float32
    return _core.Labels.of_numbers(name, values.astype(float).tolist(), is_single, unit, calendar)


def unit_of(array: Any) -> str | None:
    return str(array.attrs.get("units", "")).strip() or None


def order_like(one: Labels, other: Labels) -> list[int] | None:
    """The rows of `one` in the order of `other`, unless they are in it."""
    if one.ids is not None and other.ids is not None:
        ours, theirs = one.spellings()[:1], other.spellings()[:1]
    elif one.dates is not None and other.dates is not None:
        ours, theirs = one.spellings()[-1:], other.spellings()[-1:]
    else:
        ours, theirs = one.spellings(), other.spellings()
    # Unequal lengths are told by whoever checks the shapes.
    if not ours or not theirs or len(ours[0]) != len(theirs[0]):
        return None
    order = None
    if not any(spelling in theirs for spelling in ours):
        rows = {label: row for row, label in enumerate(ours[0])}
        is_shuffled = len(rows) == len(ours[0]) and set(rows) == set(theirs[0])
        if not is_shuffled or _is_counted(one) or _is_counted(other):
            raise disagreement(one, other)
        order = [rows[label] for label in theirs[0]]
    if one.dates is not None and other.dates is not None:
        dates = one.of_rows(order or slice(None)).dates
        if dates is not None and not dates.equals(other.dates):
            raise disagreement(Labels(one.owner, dates), Labels(other.owner, other.dates))
    return order


def disagreement(one: Labels, other: Labels) -> ClaimError:
    pairs = zip(one.spellings(), other.spellings(), strict=False)
    ours, theirs = next(
        (a, b) for a, b in [*pairs, (one.spellings()[-1], other.spellings()[-1])] if a != b
    )
    at = next(at for at, label in enumerate(ours) if label != theirs[at])
    return fault(
        "arrays",
        f"row {at} is labelled `{ours[at]}` in {one.owner}, but `{theirs[at]}` in {other.owner}",
        "put the same samples in one order; if they are already, pass `.values` to drop the labels",
    )


def check_ids(ids: Labels, predictions: Labels) -> None:
    if predictions.dates is not None:
        # Dates are held to the reference's, and not to ids.
        predictions = Labels(predictions.owner, predictions.ids)
    check_order(ids, predictions)


def check_order(one: Labels, other: Labels) -> None:
    """Rows that pandas numbered by itself say nothing against labels, unless those are the same."""
    if _is_counted(other):
        counted = sorted(other.spellings()[0])
        if all(sorted(spelling) != counted for spelling in one.spellings()):
            return
    if order_like(one, other):
        raise disagreement(one, other)


def _is_counted(labels: Labels) -> bool:
    rows = labels.index
    is_range = isinstance(rows, pd.RangeIndex) and rows.equals(pd.RangeIndex(len(rows)))
    return is_range and labels.ids is None and labels.dates is None
