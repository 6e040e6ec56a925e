"""An array's values as floats, with NaN wherever it has none."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._messages import fault

#: Values, and how they were stored unless that is as they are.
Values: TypeAlias = tuple[NDArray[Any], _core.Stored | None]

NO_CONVERSION = [1.0, 1.0, 0.0]
_RANGE = ("valid_range", "valid_min", "valid_max")
_CF = ("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned", *_RANGE)


def values_of(array: Any, name: str, owner: str, conversion: list[float]) -> Values:
    """float32 and float64 are not copied, unless they must be decoded or converted."""
    stored = _with_mask(array)
    if stored.ndim == 0:
        help = "pass one array with the samples first, even if there is only one"
        raise fault("arrays", f"{owner} is a {type(array).__name__}, not an array", help)
    kind, width = stored.dtype.kind, stored.dtype.itemsize
    if kind not in "fiub":
        message = f"{owner} holds {stored.dtype.name}, not real numbers"
        raise fault("arrays", message, "convert it to floats")
    attributes = _attributes(array)
    if kind == "f" and width in (4, 8) and not attributes and conversion == NO_CONVERSION:
        native = stored.astype(f"f{width}", copy=False)
        return np.require(np.ma.filled(native, np.nan), requirements=["A", "E"]), None
    values = np.ascontiguousarray(np.ma.filled(stored.astype(np.float64), np.nan))
    return values, _core.decode(name, values, (kind, width), attributes, conversion)


def off_device(array: Any) -> Any:
    if not is_of(array, "torch", "Tensor"):
        return array
    tensor = array.detach().cpu()
    # NumPy has no bfloat16.
    return (tensor.float() if str(tensor.dtype).endswith("bfloat16") else tensor).numpy()


def is_of(value: object, package: str, kind: str) -> bool:
    """Whoever has such a value has imported its package, so claimc never needs to."""
    return isinstance(value, getattr(sys.modules.get(package), kind, ()))


def _with_mask(array: Any) -> NDArray[Any]:
    """NumPy would drop the masks of a list's items, of a Dask array and of a netCDF variable."""
    if is_of(array, "xarray", "DataArray"):
        array = array.data if is_of(array.data, "dask.array", "Array") else array.values
    if is_of(array, "dask.array", "Array"):
        array = array.compute()
    if is_of(array, "netCDF4", "Variable"):
        array = array[...]
    if isinstance(array, list | tuple) and not all(isinstance(it, int | float) for it in array):
        items = [_with_mask(item) for item in array]
        array = np.ma.stack(items) if any(map(np.ma.is_masked, items)) else items
    stored: NDArray[Any] = np.asanyarray(off_device(array))
    return stored


def _attributes(array: Any) -> dict[str, str]:
    """Those of CF that are still to be applied. xarray never applies a valid range."""
    if not (is_of(array, "xarray", "DataArray") or is_of(array, "h5py", "Dataset")):
        return {}
    found = {name: np.ravel(array.attrs[name]) for name in _CF if name in array.attrs}
    applied = getattr(array, "encoding", {})
    if "scale_factor" in applied or "add_offset" in applied:
        # The range is of the packed integers. Half a step keeps its ends in, however they round.
        slack = {"valid_range": np.array([-0.5, 0.5]), "valid_min": -0.5, "valid_max": 0.5}
        scale, offset = applied.get("scale_factor", 1), applied.get("add_offset", 0)
        for name in set(found) & set(_RANGE):
            found[name] = np.sort((found[name] + slack[name]) * scale + offset)
    return {name: " ".join(map(_text, values.tolist())) for name, values in found.items()}


def _text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)
