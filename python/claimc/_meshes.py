"""Meshes as users hold them, and samples that each have their own number of items."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._messages import fault
from ._values import is_of, off_device


def is_mesh(value: Any) -> bool:
    if is_of(value, "meshio", "Mesh") or is_of(value, "pyvista", "DataSet"):
        return True
    if not (isinstance(value, tuple) and len(value) == 2) or any(map(is_mesh, value)):
        return False
    points, cells = (np.asarray(off_device(part)) for part in value)
    return points.ndim == 2 and cells.ndim in (1, 2) and cells.dtype.kind in "iu"


def by_field(data: Any, schema: _core.Schema, what: str) -> Any:
    """Turns a sequence of dicts or meshes, one for each sample, into a list for each name."""
    if is_mesh(data) and what == "inputs":
        return {"mesh": data}
    if not (
        isinstance(data, Sequence) and any(is_mesh(it) or isinstance(it, Mapping) for it in data)
    ):
        return data
    samples = [_named(entry, schema, what) for entry in data]
    for row, sample in enumerate(samples):
        if sample.keys() != samples[0].keys():
            odd = min(sample.keys() ^ samples[0].keys())
            message = f"only one of the samples 0 and {row} of `{what}` has `{odd}`"
            raise fault("arrays", message, "give every sample the same fields")
    return {name: [sample[name] for sample in samples] for name in samples[0]}


def _named(entry: Any, schema: _core.Schema, what: str) -> Mapping[str, Any]:
    if not is_mesh(entry):
        return entry if isinstance(entry, Mapping) else {}
    named = {} if what == "predictions" else {"mesh": entry}
    for name, is_of_nodes in schema.on_meshes.items():
        arrays = getattr(entry, "point_data" if is_of_nodes else "cell_data", {})
        is_predicted = any(name in (it, it.partition(".")[0]) for it in schema.predicted)
        if name in arrays and {"predictions": is_predicted, "inputs": not is_predicted}.get(
            what, True
        ):
            # meshio keeps an array for each block of cells.
            is_in_blocks = is_of(entry, "meshio", "Mesh") and not is_of_nodes
            named[name] = np.concatenate(arrays[name]) if is_in_blocks else arrays[name]
    return named


def meshes_of(value: Any, owner: str) -> list[_core.Mesh]:
    """One mesh for all samples, or one for each. A mesh that comes again is converted once."""
    entries = [value] if is_mesh(value) else value
    if not (isinstance(entries, Sequence) and entries and all(map(is_mesh, entries))):
        help = "pass `(points, cells)` with whole numbers in `cells`, or a meshio or pyvista object"
        raise fault("arrays", f"{owner} is neither a mesh nor a list of meshes", help)
    known: dict[int, _core.Mesh] = {}
    for row, entry in enumerate(entries):
        if id(entry) not in known:
            known[id(entry)] = _converted(entry, f"mesh {row} of {owner}")
    return [known[id(entry)] for entry in entries]


def _converted(mesh: Any, owner: str) -> _core.Mesh:
    blocks: list[tuple[str | None, Any]]
    listed = None
    if is_of(mesh, "pyvista", "DataSet"):
        mesh = mesh.cast_to_unstructured_grid()
        points, blocks = mesh.points, []
        ends = np.asarray(mesh.GetCells().GetOffsetsArray())[1:]
        listed = tuple(
            np.asarray(it, float) for it in (mesh.cell_connectivity, ends, mesh.celltypes)
        )
    elif is_of(mesh, "meshio", "Mesh"):
        points, blocks = mesh.points, [(block.type, block.data) for block in mesh.cells]
    else:
        points, blocks = off_device(mesh[0]), [(None, off_device(mesh[1]))]
    if any(kind and kind.startswith("polyhedron") for kind, _ in blocks):
        raise fault("arrays", f"{owner} has polyhedra", "split them into linear cells")
    if any(np.ndim(cells) != 2 for _, cells in blocks):
        help = "pass the pyvista object itself, or its `regular_faces`"
        raise fault("arrays", f"{owner} needs a row for each cell", help)
    tables = [(kind, np.ascontiguousarray(cells, float)) for kind, cells in blocks]
    is_single = np.asarray(points).dtype == np.float32
    return _core.Mesh(owner, np.asarray(points, float), is_single, tables, listed)
