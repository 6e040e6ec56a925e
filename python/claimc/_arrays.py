"""Whatever holds a model's output, as the NumPy arrays that the extension module takes."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._labels import Labels, check_agreement
from ._messages import fault

#: One array if the schema predicts one field, or else an array for each field by its name.
Data: TypeAlias = ArrayLike | Mapping[str, ArrayLike] | pd.DataFrame
Fields: TypeAlias = dict[str, NDArray[Any]]


class Dimension(NamedTuple):
    name: str
    points: list[float] | None = None
    unit: str | None = None
    kind: str = "f"


class Samples:
    """Converts arguments that hold the same samples, and makes sure that their labels agree."""

    def __init__(self, schema: _core.Schema) -> None:
        self._schema = schema
        self.labels: list[Labels] = []

    def fields(self, data: Data | None, what: str) -> Fields:
        """`what` is the name of the argument that `data` came in."""
        if data is None and what == "inputs":
            return {}
        named = self._by_name(data, what)
        ids = data["sample"] if isinstance(data, pd.DataFrame) and "sample" in data else None
        return {name: self._array(name, array, what, ids) for name, array in named.items()}

    def groups(self, groups: ArrayLike | None) -> list[str] | None:
        if groups is None:
            return None
        names = texts(groups, "groups")
        self._add(labels_of(groups, "`groups`"))
        return names

    def index(self) -> "pd.Index[Any] | None":
        """For a table of results, so that pandas lines it up with the arguments."""
        known = (index for labels in self.labels for index in (labels.index, labels.ids))
        return next((index for index in known if index is not None), None)

    def _by_name(self, data: Any, what: str) -> Mapping[str, Any]:
        fields, predicted = self._schema.fields, self._schema.predicted
        if isinstance(data, pd.DataFrame) or _is(data, "xarray", "Dataset"):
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
        if len(names) > 1:
            example = ", ".join(f'"{name}": …' for name in names)
            raise fault("arrays", f"`{what}` does not say which field it is", f"pass {{{example}}}")
        return {names[0]: data}

    def _array(self, name: str, array: Any, what: str, ids: Any) -> NDArray[Any]:
        owner = f"`{name}` of `{what}`"
        if _is(array, "xarray", "DataArray"):
            dimensions = [_describe(array, dimension) for dimension in array.dims]
            order = self._schema.arrange(name, dimensions, _unit(array), what == "inputs")
            array = array.transpose(*(array.dims[place] for place in order))
        labels = labels_of(array, owner)
        if ids is not None:
            labels.ids = pd.Index(ids)
        self._add(labels)
        return _numbers(array, owner)

    def _add(self, labels: Labels) -> None:
        for earlier in self.labels:
            check_agreement(labels, earlier)
        self.labels.append(labels)


def labels_of(array: Any, owner: str) -> Labels:
    """Those of its first dimension."""
    if isinstance(array, pd.Series | pd.DataFrame):
        return Labels(owner, index=array.index)
    if not _is(array, "xarray", "DataArray") or array.ndim == 0:
        return Labels(owner)
    has_ids = "sample" in array.coords and array["sample"].dims == array.dims[:1]
    ids = pd.Index(array["sample"].values, name="sample") if has_ids else None
    return Labels(owner, ids, array.indexes.get(array.dims[0]))


def texts(values: ArrayLike, what: str) -> list[str]:
    """Ids or groups."""
    array = np.asarray(_off_device(values), dtype=object)
    if array.ndim != 1:
        message = f"`{what}` has the shape {array.shape}"
        raise fault("arrays", message, "pass a list or an array, with one entry for each sample")
    names = [label.decode() if isinstance(label, bytes) else str(label) for label in array]
    for row, (name, is_missing) in enumerate(zip(names, pd.isna(array), strict=True)):
        if is_missing or not name.strip():
            raise fault("arrays", f"row {row} of `{what}` is empty", "give each sample one")
    return names


def _numbers(array: Any, owner: str) -> NDArray[Any]:
    """In float32 or float64, which hold every narrower float exactly. Those two are not copied."""
    values = np.asanyarray(_off_device(array))
    if values.ndim == 0:
        help = "pass one array with the samples first, even if there is only one"
        raise fault("arrays", f"{owner} is a {type(array).__name__}, not an array", help)
    if values.dtype.kind not in "fiub":
        message = f"{owner} holds {values.dtype.name}, not real numbers"
        raise fault("arrays", message, "convert it to floats")
    is_narrow = values.dtype.kind == "f" and values.dtype.itemsize <= 4
    values = values.astype(np.float32 if is_narrow else np.float64, copy=False)
    return np.require(np.ma.filled(values, np.nan), requirements=["ALIGNED", "ENSUREARRAY"])


def _off_device(array: Any) -> Any:
    if not _is(array, "torch", "Tensor"):
        return array
    tensor = array.detach().cpu()
    # NumPy has no bfloat16.
    is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
    return (tensor.float() if is_narrow else tensor).numpy()


def _describe(array: Any, name: str) -> Dimension:
    if name not in array.coords or array[name].dtype.kind not in "fiumM":
        return Dimension(str(name))
    points, kind = array[name].values, array[name].dtype.kind
    if kind in "mM":
        durations = points if kind == "m" else points - points[:1]
        return Dimension(str(name), (durations / np.timedelta64(1, "s")).tolist(), None, kind)
    return Dimension(str(name), points.astype(float).tolist(), _unit(array[name]))


def _unit(array: Any) -> str | None:
    return str(array.attrs["units"]) if "units" in array.attrs else None


def _is(value: object, package: str, kind: str) -> bool:
    """Whoever has such a value has imported its package, so claimc never needs to."""
    return isinstance(value, getattr(sys.modules.get(package), kind, ()))
