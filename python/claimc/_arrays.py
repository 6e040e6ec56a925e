"""Whatever holds a model's output, as the NumPy arrays that the extension module takes."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._labels import Labels, coordinates, dates_of, disagreement, labels_of, order_like, unit_of
from ._meshes import by_field, meshes_of
from ._messages import ClaimError, fault
from ._values import Values, is_of, off_device, values_of

#: One array if the schema predicts one field, or else an array for each field by its name.
Data: TypeAlias = ArrayLike | Mapping[str, Any] | Sequence[Any] | pd.DataFrame
#: One array for all samples or one for each, and how they were stored.
Stack: TypeAlias = tuple[list[NDArray[Any]], _core.Stored | None]
Fields: TypeAlias = dict[str, Stack | list[_core.Mesh]]


class Samples:
    """Converts arguments that hold the same samples, and puts them in one order by their labels."""

    def __init__(self, schema: _core.Schema) -> None:
        self._schema = schema
        self._reordering: ClaimError | None = None
        self.labels: list[Labels] = []
        #: The lists of dates of each array that was in order.
        self.dates: list[list[_core.Labels]] = []

    def fields(self, data: Data | None, what: str) -> Fields:
        """`what` is the name of the argument that `data` came in."""
        if data is None and what == "inputs":
            return {}
        schema = self._schema
        named = self.by_name(data, what)
        ids = data["sample"] if isinstance(data, pd.DataFrame) and "sample" in data else None
        fields: Fields = {}
        for name, array in named.items():
            parts = [it for it in schema.on_items if it.partition(".")[0] == name != it]
            if name in schema.meshes:
                fields[name] = meshes_of(array, f"`{name}` of `{what}`")
            elif parts:
                fields |= self._components(parts, self._stack(parts[0], array, what, ids), what)
            else:
                fields[name] = self._stack(name, array, what, ids)
        return fields

    def _stack(self, name: str, array: Any, what: str, ids: Any) -> Stack:
        if not (name in self._schema.on_items and isinstance(array, list | tuple) and array):
            values, stored = self._array(name, array, what, ids)
            return [values], stored
        self._add(Labels(f"`{name}` of `{what}`"))
        each = [Samples(self._schema)._array(name, [one], what, None) for one in array]
        widest = np.result_type(*{values.dtype for values, _ in each})
        return [values.astype(widest, copy=False) for values, _ in each], each[0][1]

    def _components(self, parts: list[str], vectors: Stack, what: str) -> Fields:
        """A vector's components come last. VTK gives two a third."""
        arrays, stored = vectors
        for array in arrays:
            if array.ndim < 3 or array.shape[-1] not in {len(parts), max(len(parts), 3)}:
                name = parts[0].partition(".")[0]
                message = f"`{name}` of `{what}` has a sample of the shape {array.shape[1:]}"
                raise fault("arrays", message, f"put its {len(parts)} components last")
        return {part: ([it[..., at] for it in arrays], stored) for at, part in enumerate(parts)}

    def groups(self, groups: ArrayLike | None) -> list[str] | None:
        if groups is None:
            return None
        names = texts(groups, "groups")
        order = self._add(labels_of(groups, "`groups`"))
        return names if order is None else [names[row] for row in order]

    def index(self) -> "pd.Index[Any] | None":
        """For a table of results, so that pandas lines it up with the arguments."""
        known = (index for labels in self.labels for index in (labels.index, labels.ids))
        return next((index for index in known if index is not None), None)

    def by_name(self, data: Any, what: str) -> Mapping[str, Any]:
        data = by_field(data, self._schema, what) if self._schema.on_items else data
        fields, predicted = self._schema.fields, self._schema.predicted
        if isinstance(data, pd.DataFrame) or is_of(data, "xarray", "Dataset"):
            for name in predicted:
                if name not in data and what != "inputs":
                    help = f"it has: {', '.join(f'`{key}`' for key in data) or 'nothing'}"
                    raise fault("arrays", f"`{what}` has no `{name}`", help)
            # These hold much else, where a stray key of a dict is a slip.
            wanted = predicted if what == "predictions" else fields
            return {name: data[name] for name in wanted if name in data}
        if isinstance(data, Mapping):
            return data
        if isinstance(data, list | tuple) and any(isinstance(item, Mapping) for item in data):
            help = "join each field's batches; `save_predictions` also takes `iter(batches)`"
            raise fault("arrays", f"`{what}` is a list of dicts", help)
        names = [name for name in fields if what == "inputs" and name not in predicted] or predicted
        if set(names) <= set(self._schema.on_items):
            names = list(dict.fromkeys(name.partition(".")[0] for name in names))
        if len(names) > 1:
            example = ", ".join(f'"{name}": …' for name in names)
            raise fault("arrays", f"`{what}` does not say which field it is", f"pass {{{example}}}")
        return {names[0]: data}

    def _array(self, name: str, array: Any, what: str, ids: Any) -> Values:
        array, order, conversion = self.arranged(name, array, what, ids)
        values, stored = values_of(array, name, f"`{name}` of `{what}`", conversion)
        return values if order is None else values[order], stored

    def arranged(
        self, name: str, array: Any, what: str, ids: Any = None
    ) -> tuple[Any, list[int] | None, list[float]]:
        """The array with the samples first, its rows' order and its conversion. Nothing is read."""
        owner, dimensions, lone, unit = f"`{name}` of `{what}`", None, [], None
        if is_of(array, "xarray", "DataArray"):
            dimensions, unit = [_describe(array, it) for it in array.dims], unit_of(array)
            lone = [
                coordinates(it)
                for it in array.coords.values()
                if it.ndim == 0 and it.dtype.kind in "fiuU"
            ]
        places, conversion = self._schema.arrange(name, what, dimensions, lone, unit)
        if places:
            picks = {array.dims[place]: picks for place, picks in places if picks is not None}
            array = array.transpose(*(array.dims[place] for place, _ in places)).isel(picks)
        labels = labels_of(array, owner, self.labels)
        if ids is not None:
            labels.ids = pd.Index(ids)
        order = self._add(labels)
        if places and order is None:
            self.dates.append(list(dates_of(array).values()))
        return array, order, conversion

    def _add(self, labels: Labels) -> list[int] | None:
        """Gives the order that puts its rows in that of the earlier arguments."""
        order = None
        for earlier in self.labels:
            if found := order_like(labels, earlier):
                self._reordering = disagreement(labels, earlier)
                if order:
                    raise self._reordering
                order, labels = found, labels.of_rows(found)
        self.labels.append(labels)
        # There is no telling which of two orders an argument with no labels is in.
        if self._reordering and not all(known.spellings() for known in self.labels):
            raise self._reordering
        return order


def _describe(array: Any, name: str) -> tuple[str, int, _core.Labels | None]:
    return str(name), array.sizes[name], coordinates(array[name]) if name in array.coords else None


def texts(values: ArrayLike, what: str) -> list[str]:
    """Ids or groups."""
    # As objects, NumPy's dates in nanoseconds would be integers.
    are_dates = isinstance(dtype := getattr(values, "dtype", None), np.dtype) and dtype.kind == "M"
    array = np.asarray(off_device(values), "M8[us]" if are_dates else object).astype(object)
    if array.ndim != 1:
        message = f"`{what}` has the shape {array.shape}"
        raise fault("arrays", message, "pass a list or an array, with one entry for each sample")
    names = [label.decode() if isinstance(label, bytes) else str(label) for label in array]
    for row, (name, is_missing) in enumerate(zip(names, pd.isna(array), strict=True)):
        if is_missing or not name.strip():
            raise fault("arrays", f"row {row} of `{what}` is empty", "give each sample one")
    return names
