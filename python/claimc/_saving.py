"""Writes predictions where a study looks for them, in the layout that it declares."""

import os
from collections.abc import Iterator
from numbers import Integral
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Data, Samples, texts
from ._labels import Labels, check_ids, labels_of
from ._messages import ClaimError, fault

__all__ = ["save_predictions"]

_Arrays = dict[str, NDArray[Any]]


def save_predictions(
    study: str | PathLike[str],
    predictions: Data | Iterator[Data],
    ids: ArrayLike,
    *,
    method: str | None = None,
    object: str | None = None,
    seed: int | None = None,
    overwrite: bool = False,
) -> Path:
    """Saves one run's predictions as the study's artifact, and gives that file's path.

    `ids` names each sample in turn. Predictions too large for memory may come in batches, from a
    generator. `method`, `object` and `seed` may be left out where the study has only one.
    """
    if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
        raise ValueError(f"`seed` must be one of the method's `seeds`, not {seed!r}")
    names = _core.sample_ids(texts(ids, "ids"))
    labels = Labels("`ids`", pd.Index(names), labels_of(ids, "`ids`").index)
    destination = _core.Destination(os.path.expanduser(study), names, object, method, seed)
    path = destination.path
    if path.exists() and not overwrite:
        raise fault("cannot-save", f"{path} exists already", "replace it with `overwrite=True`")
    batches = predictions if isinstance(predictions, Iterator) else iter([predictions])
    # The file appears whole or not at all.
    with _folder_beside(path) as aside:
        draft = Path(aside, path.name)
        with h5py.File(draft, "w") as file:
            _write(file, destination, destination.ids, labels, batches)
        destination.check_draft(draft)
        os.replace(draft, path)
    return path


def _folder_beside(path: Path) -> "TemporaryDirectory[str]":
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return TemporaryDirectory(prefix=".claimc-", dir=path.parent)
    except OSError as cause:
        message = f"cannot write {path}: {cause.strerror}"
        raise fault("cannot-write", message, "change the method's `artifacts`") from cause


def _write(
    file: Any,
    destination: _core.Destination,
    ids: list[str],
    labels: Labels,
    batches: Iterator[Data],
) -> None:
    schema, done = destination.schema, 0
    for batch in batches:
        samples = Samples(schema)
        fields = samples.fields(batch, "predictions")
        destination.check_arrays(fields)
        stacks = {name: entry[0] for name, entry in fields.items() if isinstance(entry, tuple)}
        rows = slice(done, done + sum(map(len, next(iter(stacks.values())))))
        if rows.stop > len(ids):
            raise _miscounted(f"at least {rows.stop}", ids)
        for labelled in samples.labels:
            check_ids(labels.of_rows(rows), labelled)
        for dates in samples.dates:
            destination.check_dates(ids[rows], dates)
        for part, arrays in _alike(stacks, rows):
            for dataset, (block, along) in _blocks(destination, arrays).items():
                if "{sample}" in dataset:
                    for name, values in zip(ids[part], block, strict=True):
                        file[dataset.replace("{sample}", name)] = values
                else:
                    _fill(file, dataset, block, along, part, len(ids))
        done = rows.stop
    if done < len(ids):
        raise _miscounted(str(done), ids)
    if not any("{sample}" in dataset for _, dataset, _ in destination.layouts):
        file["sample"] = np.array(ids, dtype=h5py.string_dtype())
    if destination.leads is not None:
        name, points, unit = destination.leads
        file[name] = points
        file[name].attrs["units"] = unit


def _alike(stacks: dict[str, list[NDArray[Any]]], rows: slice) -> Iterator[tuple[slice, _Arrays]]:
    """The rows all together, or one by one where each sample has its own array."""
    if all(len(stack) == 1 for stack in stacks.values()):
        yield rows, {name: stack[0] for name, stack in stacks.items()}
        return
    for at, row in enumerate(range(rows.start, rows.stop)):
        one = {name: it[at] if len(it) > 1 else it[0][at : at + 1] for name, it in stacks.items()}
        yield slice(row, row + 1), one


def _miscounted(predictions: str, ids: list[str]) -> ClaimError:
    message = f"there are {len(ids)} ids, but {predictions} predictions"
    return fault("cannot-save", message, "give one id for each prediction")


def _blocks(destination: _core.Destination, fields: _Arrays) -> dict[str, tuple[NDArray[Any], int]]:
    """Each dataset's part of a batch, with the dimension that counts the samples."""
    blocks = {}
    for dataset in dict.fromkeys(dataset for _, dataset, _ in destination.layouts):
        # A dataset may hold several fields, as channels. One sample's group lacks the samples.
        channels = [
            (fields[name], [(True, 0), *slots] if "{sample}" in dataset else slots)
            for name, path, slots in destination.layouts
            if path == dataset
        ]
        shapes = [
            [array.shape[n] if is_dimension else n + 1 for is_dimension, n in slots]
            for array, slots in channels
        ]
        dtype = np.result_type(*(array for array, _ in channels))
        block = np.full(np.max(shapes, axis=0), np.nan, dtype)
        for array, slots in channels:
            place = block[tuple(slice(None) if is_dimension else n for is_dimension, n in slots)]
            values = array.transpose([n for is_dimension, n in slots if is_dimension])
            if values.shape != place.shape:
                message = f"the fields that share `{dataset}` differ in their frames"
                raise fault(
                    "cannot-save", message, "give each all frames, or each the predicted ones"
                )
            place[...] = values
        blocks[dataset] = block, channels[0][1].index((True, 0))
    return blocks


def _fill(file: Any, name: str, block: NDArray[Any], along: int, rows: slice, total: int) -> None:
    shape = (*block.shape[:along], total, *block.shape[along + 1 :])
    dataset = file[name] if name in file else file.create_dataset(name, shape, block.dtype)
    if dataset.shape != shape or not np.can_cast(block.dtype, dataset.dtype):
        message = (
            f"the batch from row {rows.start} on has another shape or a wider type than the first"
        )
        raise fault(
            "cannot-save", message, "make all batches alike, or store a group for each sample"
        )
    dataset[(slice(None),) * along + (rows,)] = block
