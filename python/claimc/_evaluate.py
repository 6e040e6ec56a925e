"""A whole study on arrays in memory. It runs on a copy of them in a temporary folder."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from . import _core
from ._arrays import Data, texts
from ._contracts import _contracts_1, compile
from ._labels import Labels
from ._meshes import is_mesh
from ._messages import fault
from ._plain import Rows, write_predictions, write_reference
from ._results import Results
from ._study import run

__all__ = ["evaluate"]


def evaluate(
    text: str,
    *,
    reference: Data,
    methods: Mapping[str, Data | Sequence[Data]],
    samples: pd.DataFrame | Mapping[str, Any],
    inputs: Data | None = None,
    object: str | None = None,
    shifted: Mapping[str, Any] | None = None,
    accept: Sequence[str] = (),
    out: str | PathLike[str] | None = None,
    threads: int | None = None,
) -> Results:
    """Judges and ranks `methods` on the claims in `text`.

    `samples` has a row for each sample of `reference` in order, with its `role` and any `group` or
    strata. A method is its predictions, or a list of those with one for each seed. The results are
    kept in memory, unless `out` names a folder for them.
    """
    table = pd.DataFrame(samples)
    object = _only_object(text, object, table)
    if "role" not in table:
        help = "give each sample one: `fit`, `validation`, `calibration` or `evaluation`"
        raise fault("arrays", "`samples` has no column `role`", help)
    if not (isinstance(methods, Mapping) and methods):
        raise fault("arrays", "`methods` names no method", 'pass `{"fno": predictions}`')
    ids = pd.Index(texts(table.get("sample", table.index), "samples"))
    if ids.has_duplicates:
        message = f"`samples` has the id `{ids[ids.duplicated()][0]}` twice"
        raise fault("arrays", message, "give it a column `sample` of ids, or use `reset_index()`")
    everyone = Rows(_core.sample_ids(list(ids)), [_labels(table, ids)])
    is_fit = table["role"].astype(str).str.strip().str.lower().isin(["fit", "train"])
    schema = _core.Schema.plain(text, object)
    with TemporaryDirectory(prefix="claimc-") as name:
        folder = Path(name)
        (folder / "text.claim").write_text(text, "utf-8")
        table.assign(sample=ids).to_csv(folder / "samples.csv", index=False)
        write_reference(folder / "reference.h5", schema, reference, inputs, everyone)
        choices = [everyone, everyone.only(np.flatnonzero(~is_fit).tolist())]
        entry: dict[str, Any] = {"name": object, "reference": "reference.h5", "plain": True}
        entry |= {"samples": "samples.csv"} | ({} if schema.on_items else {"ids": "listed"})
        study = [_keys({"contracts": ["text.claim"], "accept": list(accept)})]
        study += ["[[object]]", _keys(entry), "[object.shifted]", _keys(shifted or {})]
        for number, (method, data) in enumerate(methods.items()):
            seeds = _seeds(data, schema)
            for seed, predictions in enumerate(seeds or [data]):
                write_predictions(
                    folder / f"method{number}-{seed}.h5", schema, predictions, choices
                )
            entry = {"name": str(method), "artifacts": f"method{number}-0.h5"}
            if seeds:
                entry |= {"artifacts": f"method{number}-{{seed}}.h5", "seeds": [*range(len(seeds))]}
            study += ["[[method]]", _keys(entry)]
        (folder / "study.toml").write_text("\n".join(study), "utf-8")
        results = run(folder / "study.toml", out, threads=threads)
        if out is None:
            results._keep()
    return results


def _labels(table: pd.DataFrame, ids: "pd.Index[Any]") -> Labels:
    if "sample" in table:
        return Labels("`samples`", ids)
    rows = table.index
    if rows.dtype.kind in "iu" and not rows.is_monotonic_increasing and rows.max() == len(rows) - 1:
        message = (
            "the rows of `samples` have been reordered, and the arrays may or may not have been"
        )
        help = (
            "if they have not, use `sort_index()`; if they have, give it a column `sample` of ids"
        )
        raise fault("arrays", message, help)
    return Labels("`samples`", index=rows)


def _keys(values: Mapping[str, Any]) -> str:
    """JSON's texts, numbers and lists are TOML's too."""
    pairs = ((json.dumps(it, ensure_ascii=False) for it in pair) for pair in values.items())
    return "\n".join(" = ".join(pair) for pair in pairs)


def _only_object(text: str, chosen: str | None, table: pd.DataFrame) -> str:
    contracts = _contracts_1((compile, text))._core
    objects = list(dict.fromkeys(name for name, _ in contracts.names()))
    if chosen is None and len(objects) != 1:
        help = f"pass `object=` with one of: {', '.join(objects)}" if objects else "write one"
        raise fault("no-contract", f"the text has claims on {len(objects)} objects", help)
    chosen = chosen or objects[0]
    if chosen in contracts.dependent() and "group" not in table:
        message = (
            f"the samples of `{chosen}` are start dates or windows, which depend on each other"
        )
        raise fault("arrays", message, "give `samples` a column `group`, or run a study")
    return chosen


def _seeds(data: Any, schema: _core.Schema) -> Sequence[Any] | None:
    """A list is one of seeds if it has one dimension more than a run's predictions."""
    name = schema.predicted[0]
    vector, axes = name.partition(".")[0], next(it[2] for it in schema.datasets if it[0] == name)

    def spare(value: Any, is_vector: bool) -> int:
        """How many dimensions it has beyond those of one sample."""
        if is_mesh(value):
            return 0
        if isinstance(value, list | tuple):
            return 1 + (spare(value[0], is_vector) if value else 0)
        if hasattr(value, "keys") and not isinstance(value, pd.Series):
            return (
                spare(value[name], False) if name in value else spare(value.get(vector), is_vector)
            )
        return int(np.ndim(value)) - axes - is_vector

    return data if isinstance(data, list | tuple) and spare(data, name != vector) == 2 else None
