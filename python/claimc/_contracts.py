"""Contracts that calibrate on arrays in memory, and judge them."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from os import PathLike
from os.path import abspath, expanduser
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Data, Samples
from ._core import Schema
from ._messages import ClaimWarning, fault

__all__ = ["Calibrated", "Contract", "Contracts", "Judgements", "compile", "contracts"]


def compile(text: str) -> Contracts:
    """Checks the text of a `.claim` file, and gives its contracts."""
    if isinstance(text, PathLike) or (str(text).endswith(".claim") and "\n" not in text):
        help = f"pass `Path({str(text)!r}).read_text()`"
        raise fault("not-text", "`compile` takes the text of a file, not its path", help)
    return Contracts(_core.compile(text), (compile, text))


def contracts(study: str | PathLike[str] = "study.toml") -> Contracts:
    """A study's contracts, on its grids and with their pilots resolved."""
    return Contracts(_core.contracts(expanduser(study)), (contracts, abspath(expanduser(study))))


class _Immutable:
    """A copy of a model that holds one need not make it again."""

    def __deepcopy__(self, memo: object) -> _Immutable:
        return self


#: The function that made some contracts, and its text or path. A pickle makes them again from that.
Origin: TypeAlias = tuple[Callable[[str], "Contracts"], str]


def _contracts_1(origin: Origin) -> Contracts:
    """Pickles name these three functions, so a new format needs new ones."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ClaimWarning)
        return origin[0](origin[1])


def _contract_1(origin: Origin, names: tuple[str, str], digest: str) -> Contract:
    contract = _contracts_1(origin)[names]
    if origin[0] is contracts and contract._core.digest != digest:
        message = f"`{contract.claim}` of {origin[1]} has changed since it was pickled"
        raise fault("altered", message, "restore the study, or calibrate again")
    return contract


def _calibrated_1(contract: Contract, state: Any, learnt: str) -> Calibrated:
    calibrated, schema = contract._core.restore(state), contract._core.schema
    schema.learnt = learnt
    return Calibrated(contract, calibrated.radius, calibrated.effective_groups, calibrated, schema)


class Contracts(_Immutable):
    """Iterate over them, or pick one: `contracts["warm"]`, or `contracts["rod", "warm"]`."""

    def __init__(self, core: _core.Contracts, origin: Origin) -> None:
        self._core, self._origin = core, origin

    def __reduce__(self) -> tuple[Any, ...]:
        return _contracts_1, (self._origin,)

    def __getitem__(self, name: str | tuple[str, str]) -> Contract:
        if isinstance(name, tuple):
            return Contract(*name, self._core.get(*name), self._origin)
        found = [names for names in self._core.names() if names[1] == name]
        if len(found) == 1:
            return self[found[0]]
        if found:
            message = f"`{name}` is a claim on {len(found)} objects"
            raise fault("no-contract", message, f"name one too, as in `contracts{list(found[0])}`")
        claims = ", ".join(dict.fromkeys(f"`{claim}`" for _, claim in self._core.names()))
        raise fault("no-contract", f"there is no claim `{name}`", f"there are: {claims or 'none'}")

    def __contains__(self, name: object) -> bool:
        return any(name in (names, names[1]) for names in self._core.names())

    def __iter__(self) -> Iterator[Contract]:
        return (self[names] for names in self._core.names())

    def __len__(self) -> int:
        return len(self._core.names())

    def __repr__(self) -> str:
        return f"Contracts({self._core.names()})"


@dataclass(frozen=True, eq=False)
class Contract(_Immutable):
    """One claim on one object, under its primary standard."""

    object: str
    claim: str
    _core: _core.Contract = field(repr=False)
    _origin: Origin = field(repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return _contract_1, (self._origin, (self.object, self.claim), self._core.digest)

    def calibrate(
        self,
        predictions: Data,
        references: Data,
        *,
        groups: ArrayLike | None = None,
        inputs: Data | None = None,
    ) -> Calibrated:
        """Finds the radius, from samples that the model was not trained on.

        Samples with equal entries in `groups` are not independent. `inputs` holds what the model
        was given, if the claim reads that and `references` lacks it.
        """
        schema = self._core.schema
        samples = Samples(schema)
        # The other arguments are held to the references' labels and units.
        truths = samples.fields(references, "references")
        calibrated = self._core.calibrate(
            samples.fields(predictions, "predictions"),
            truths,
            samples.fields(inputs, "inputs"),
            samples.groups(groups),
        )
        return Calibrated(self, calibrated.radius, calibrated.effective_groups, calibrated, schema)


@dataclass(frozen=True, eq=False)
class Calibrated(_Immutable):
    """A contract with its radius, which is None with too few groups or too many invalid ones.

    Under `reweight` each sample has its own radius, and `effective_groups` is given instead.
    """

    contract: Contract
    radius: float | None
    effective_groups: float | None
    _core: _core.Calibrated = field(repr=False)
    _schema: Schema = field(repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return _calibrated_1, (self.contract, self._core.state(), self._schema.learnt)

    def judge(
        self, predictions: Data, *, groups: ArrayLike | None = None, inputs: Data | None = None
    ) -> Judgements:
        """Gives each prediction its verdict. In S, each of the `groups` weighs the same."""
        samples = Samples(self._schema.for_new_samples())
        support, rows = self._core.judge(
            samples.fields(predictions, "predictions"),
            samples.fields(inputs, "inputs"),
            samples.groups(groups),
        )
        columns = ["estimate", "lower", "upper", "verdict", "complement", "margin", "reason"]
        return Judgements(support, pd.DataFrame(rows, samples.index(), columns))


@dataclass(frozen=True, eq=False)
class Judgements:
    """`support` is S. `verdicts` has a row for each sample, under the predictions' own index."""

    support: float
    verdicts: pd.DataFrame

    def __repr__(self) -> str:
        counts = self.verdicts["verdict"].value_counts().items()
        return ", ".join([f"S = {self.support:.3f}", *(f"{n} {verdict}" for verdict, n in counts)])

    def _repr_html_(self) -> str:
        return f"<p>{self!r}</p>{self.verdicts.to_html(max_rows=10, na_rep='')}"
