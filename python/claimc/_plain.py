"""Writes arrays in memory to an HDF5 file in the plain layout, a piece at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Samples
from ._labels import Labels, check_order
from ._meshes import meshes_of
from ._messages import fault
from ._values import is_of, values_of

#: About so many values are read at once.
PIECE = 1 << 23


@dataclass
class Rows:
    """The samples' ids, and the labels that any array of theirs must agree with."""

    ids: list[str]
    known: list[Labels]

    def only(self, rows: list[int]) -> "Rows":
        return Rows([self.ids[row] for row in rows], [it.of_rows(rows) for it in self.known])

    def check(self, owner: str, count: int) -> None:
        if count != len(self.ids):
            message = f"{owner} has {count} samples, and `samples` has {len(self.ids)} rows"
            raise fault("arrays", message, "give `samples` a row for each sample, in order")


def write_reference(path: Path, schema: _core.Schema, data: Any, inputs: Any, rows: Rows) -> None:
    samples, named = Samples(schema), dict[str, Any]()
    for given, what in (inputs, "inputs"), (data, "references"):
        named |= {} if given is None else samples.by_name(given, what)
    with h5py.File(path, "w") as file:
        for axis in schema.unread_axes:
            coordinates = (it[axis] for it in named.values() if axis in getattr(it, "coords", ()))
            points = named[axis] if axis in named else next(coordinates, None)
            if points is None:
                raise _lacking(axis)
            file[axis] = np.asarray(points)
            if unit := getattr(points, "attrs", {}).get("units"):
                file[axis].attrs["units"] = unit
            schema.set_points(axis, np.ravel(file[axis]).astype(float).tolist())
            named.pop(axis, None)
        _write_meshes(file, schema, named, rows)
        _write_fields(file, schema, named, "references", rows)


def write_predictions(path: Path, schema: _core.Schema, data: Any, choices: list[Rows]) -> None:
    """Of the `choices`, they have the samples of the first that is as long as they are."""
    samples, name = Samples(schema), schema.predicted[0]
    named = samples.by_name(data, "predictions")
    count = len(samples.arranged(name, _entry(named, name, schema), "predictions")[0])
    rows = next((it for it in choices if len(it.ids) == count), choices[0])
    with h5py.File(path, "w") as file:
        _write_fields(file, schema, named, "predictions", rows)


def _lacking(name: str) -> Exception:
    return fault("arrays", f"there is no array for `{name}`", "pass a dict that has it")


def _entry(named: Mapping[str, Any], name: str, schema: _core.Schema) -> Any:
    """A field's array, which may be the last dimension of its vector's."""
    vector = name.partition(".")[0]
    if name in named:
        return named[name]
    if vector not in named:
        raise _lacking(name)
    parts = [it for it in schema.fields if it.partition(".")[0] == vector]

    def component(array: Any) -> Any:
        if np.shape(array)[-1:] not in [(len(parts),), (max(len(parts), 3),)]:
            message = f"`{vector}` has the shape {np.shape(array)}"
            raise fault("arrays", message, f"put its {len(parts)} components last")
        return array[..., parts.index(name)]

    whole = named[vector]
    return [component(it) for it in whole] if isinstance(whole, list | tuple) else component(whole)


def _write_meshes(file: Any, schema: _core.Schema, named: dict[str, Any], rows: Rows) -> None:
    datasets, ids = schema.mesh_datasets, rows.ids
    for points, cells in {tuple(it) for it in datasets.values()}:
        axes = [axis for axis, its in datasets.items() if its[0] == points]
        keys = [*axes, "mesh"] if len(axes) == len(datasets) else axes
        key = next((it for it in keys if it in named), None)
        if key is None:
            raise _lacking(keys[-1])
        meshes = meshes_of(named[key], f"`{key}`")
        rows.check(f"`{key}`", len(ids) if len(meshes) == 1 else len(meshes))
        paths, written = [points, cells, f"{cells}.offsets", f"{cells}.types"], {}
        for name, mesh in zip(ids, cycle(meshes)):
            if id(mesh) not in written:
                places, listed = mesh.arrays()
                written[id(mesh)] = [
                    places.reshape(-1, 3).astype("f4" if mesh.is_single else "f8"),
                    *listed,
                ]
            own = [path.replace("{sample}", name) for path in paths]
            for path, values in zip(own, written[id(mesh)], strict=True):
                file[path] = values
            # A mesh that comes again is only linked to.
            written[id(mesh)] = [file[path] for path in own]


def _write_fields(
    file: Any, schema: _core.Schema, named: Mapping[str, Any], what: str, rows: Rows
) -> None:
    ids, fields = rows.ids, schema.datasets
    if not schema.on_items:
        file["sample"] = np.array(ids, dtype=h5py.string_dtype())
    fields = [it for it in fields if what == "references" or it[0] in schema.predicted]
    for dataset in dict.fromkeys(dataset for _, dataset, _ in fields):
        names = [name for name, its, _ in fields if its == dataset]
        arrays = [_entry(named, name, schema) for name in names]
        is_map = names[0] in schema.maps
        if is_map:
            arrays = [
                it.expand_dims("sample") if is_of(it, "xarray", "DataArray") else [it]
                for it in arrays
            ]
        parts = [
            _pieces(schema, *it, what, None if is_map else rows)
            for it in zip(names, arrays, strict=True)
        ]
        done = 0
        for pieces in zip(*parts, strict=True):
            block = np.stack(pieces, -1) if "." in names[0] else pieces[0]
            if is_map or "{sample}" in dataset:
                for name, values in zip(ids[done:], block, strict=False):
                    file[dataset.replace("{sample}", name)] = values
            else:
                shape = (len(ids), *block.shape[1:])
                file.require_dataset(dataset, shape, block.dtype)[done : done + len(block)] = block
            done += len(block)


def _pieces(
    schema: _core.Schema, name: str, array: Any, what: str, rows: Rows | None
) -> Iterator[NDArray[Any]]:
    samples, owner = Samples(schema), f"`{name}` of `{what}`"
    array, _, conversion = samples.arranged(name, array, what)
    if rows is not None:
        rows.check(owner, len(array))
        for known in rows.known:
            check_order(samples.labels[0], known)
        rows.known += samples.labels if what == "references" else []
    step = 1 if schema.on_items else max(PIECE // max(math.prod(np.shape(array[0])), 1), 1)
    # A Dask chunk is computed whole, so a piece takes all of it.
    chunks = getattr(array, "chunks", None)
    if chunks and isinstance(chunks[0], Sequence) and not schema.on_items:
        step = max(step // chunks[0][0], 1) * chunks[0][0]
    for start in range(0, len(array), step):
        yield values_of(array[start : start + step], name, owner, conversion)[0]
