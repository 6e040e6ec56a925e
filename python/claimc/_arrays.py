"""Whatever holds a model's output, as the NumPy arrays that the extension module takes."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._messages import fault

#: One array if the schema predicts one field, or else an array for each field by its name.
Data: TypeAlias = ArrayLike | Mapping[str, ArrayLike] | pd.DataFrame
Fields: TypeAlias = dict[str, NDArray[Any]]


class Samples:
    """Converts arrays that hold the same samples, and makes sure that their labels agree on it."""

    def __init__(self, schema: _core.Schema) -> None:
        self._schema = schema
        self._labels: dict[str, list[str]] = {}

    def fields(self, data: Data | None, what: str) -> Fields:
        """`what` is the name of the argument that `data` came in."""
        if data is None:
            return {}
        named = self._by_name(data, what)
        return {name: self._array(name, array, what) for name, array in named.items()}

    def groups(self, groups: ArrayLike | None) -> list[str] | None:
        if isinstance(groups, pd.Series):
            self.label("`groups`", groups.index)
        return None if groups is None else texts(groups, "groups")

    def label(self, owner: str, index: Iterable[object]) -> None:
        labels = _core.sample_ids([str(label) for label in index])
        for other, earlier in self._labels.items():
            if _contradict(labels, earlier):
                pairs = enumerate(zip(labels, earlier, strict=True))
                at, (own, theirs) = next(pair for pair in pairs if pair[1][0] != pair[1][1])
                raise fault(
                    "arrays",
                    f"row {at} is the sample `{own}` for {owner}, but `{theirs}` for {other}",
                    "put the samples in one order, or pass `.values` to pair them by position",
                )
        self._labels[owner] = labels

    def _by_name(self, data: Any, what: str) -> Mapping[str, Any]:
        if isinstance(data, pd.DataFrame) or _is(data, "xarray", "Dataset"):
            # These hold much else, where a stray key of a dict is a slip.
            wanted = self._schema.predicted if what == "predictions" else self._schema.fields
            return {name: data[name] for name in wanted if name in data}
        if isinstance(data, Mapping):
            return data
        names = self._schema.fields if what == "inputs" else self._schema.predicted
        if len(names) > 1:
            example = ", ".join(f'"{name}": …' for name in names)
            raise fault("arrays", f"`{what}` does not say which field it is", f"pass {{{example}}}")
        return {names[0]: data}

    def _array(self, name: str, array: Any, what: str) -> NDArray[Any]:
        owner = f"`{name}` in `{what}`"
        if _is(array, "xarray", "DataArray"):
            dimensions = [_describe(array, dimension) for dimension in array.dims]
            order = self._schema.arrange(name, dimensions, _unit(array), what == "inputs")
            array = array.transpose(*(array.dims[place] for place in order))
            if array.dims[0] in array.indexes:
                self.label(owner, array.indexes[array.dims[0]])
        elif isinstance(array, pd.Series | pd.DataFrame):
            self.label(owner, array.index)
        return _numbers(array, owner)


def _contradict(labels: list[str], others: list[str]) -> bool:
    # Unequal lengths are told by whoever checks the shapes.
    if labels == others or len(labels) != len(others):
        return False
    # pandas counts from 0 where it was given no labels. That says nothing against other ids.
    default = [str(row) for row in range(len(labels))]
    return default not in (labels, others) or sorted(labels) == sorted(others)


def texts(values: ArrayLike, what: str) -> list[str]:
    """Ids or groups."""
    array = np.asarray(_off_device(values))
    if array.ndim != 1:
        message = f"`{what}` has the shape {array.shape}"
        raise fault("arrays", message, "pass a list or an array, with one entry for each sample")
    return [own.decode() if isinstance(own, bytes) else str(own) for own in array.tolist()]


def _numbers(array: Any, owner: str) -> NDArray[Any]:
    """In float32 or float64, which hold every narrower float exactly. Those two are not copied."""
    values = np.asanyarray(_off_device(array))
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


def _describe(array: Any, dimension: str) -> tuple[str, list[float] | None, str | None]:
    if dimension not in array.coords or array[dimension].dtype.kind not in "fiu":
        return str(dimension), None, None
    return str(dimension), array[dimension].values.astype(float).tolist(), _unit(array[dimension])


def _unit(array: Any) -> str | None:
    return str(array.attrs["units"]) if "units" in array.attrs else None


def _is(value: object, package: str, kind: str) -> bool:
    """Whoever has such a value has imported its package, so claimc never needs to."""
    return isinstance(value, getattr(sys.modules.get(package), kind, ()))
