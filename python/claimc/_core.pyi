from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

__all__ = [
    "VERSION",
    "Calibrated",
    "Contract",
    "Contracts",
    "Destination",
    "Labels",
    "Mesh",
    "Schema",
    "Stored",
    "check",
    "compile",
    "contracts",
    "decode",
    "freeze",
    "main",
    "measure_share",
    "run",
    "sample_ids",
    "samples",
    "verify",
]

_Path: TypeAlias = str | PathLike[str]
_Fields: TypeAlias = Mapping[str, tuple[list[NDArray[Any]], Stored | None] | list[Mesh]]
_ShardRows: TypeAlias = tuple[dict[str, bytes], dict[str, bytes]]
_Row: TypeAlias = tuple[float, float, float, str, str | None, float, str | None]

VERSION: str

def main(arguments: Sequence[str]) -> int: ...
def check(paths: Sequence[_Path], data: bool) -> tuple[str, str, str]: ...
def freeze(study: _Path, amend: str | None) -> tuple[str, Path, str]: ...
def run(
    study: _Path,
    out: _Path,
    options: Mapping[str, object],
    spread: Callable[[str], Iterator[_ShardRows]] | None,
) -> str: ...
def measure_share(study: _Path, out: _Path, shard: str, briefing: str) -> _ShardRows: ...
def verify(out: _Path) -> str: ...
def samples(study: _Path) -> list[tuple[str, str, int, str, str]]: ...
def sample_ids(ids: Sequence[str]) -> list[str]: ...
def decode(
    name: str,
    values: NDArray[Any],
    dtype: tuple[str, int],
    attributes: Mapping[str, str],
    conversion: Sequence[float],
) -> Stored: ...
def compile(text: str) -> Contracts: ...
def contracts(study: _Path) -> Contracts: ...

@final
class Stored: ...

@final
class Mesh:
    def __new__(
        cls,
        owner: str,
        points: NDArray[Any],
        is_single: bool,
        blocks: Sequence[tuple[str | None, NDArray[Any]]],
        listed: Sequence[NDArray[Any]] | None,
    ) -> Mesh: ...

@final
class Labels:
    @staticmethod
    def of_texts(name: str, texts: Sequence[str]) -> Labels: ...
    @staticmethod
    def of_numbers(
        name: str, numbers: Sequence[float], is_single: bool, unit: str | None, calendar: str | None
    ) -> Labels: ...
    def dates(self) -> list[str] | None: ...

@final
class Schema:
    @property
    def fields(self) -> list[str]: ...
    @property
    def predicted(self) -> list[str]: ...
    @property
    def on_items(self) -> list[str]: ...
    @property
    def on_meshes(self) -> dict[str, bool]: ...
    @property
    def meshes(self) -> list[str]: ...
    def for_new_samples(self) -> Schema: ...
    def arrange(
        self,
        field: str,
        argument: str,
        dimensions: Sequence[tuple[str, int, Labels | None]] | None,
        lone: Sequence[Labels],
        unit: str | None,
    ) -> tuple[list[tuple[int, list[int] | None]], list[float]]: ...

@final
class Contracts:
    def names(self) -> list[tuple[str, str]]: ...
    def get(self, object: str, claim: str) -> Contract: ...

@final
class Contract:
    @property
    def schema(self) -> Schema: ...
    def calibrate(
        self, predictions: _Fields, references: _Fields, inputs: _Fields, groups: list[str] | None
    ) -> Calibrated: ...

@final
class Calibrated:
    @property
    def radius(self) -> float | None: ...
    @property
    def effective_groups(self) -> float | None: ...
    def judge(
        self, predictions: _Fields, inputs: _Fields, groups: list[str] | None
    ) -> tuple[float, list[_Row]]: ...

@final
class Destination:
    def __new__(
        cls, study: _Path, ids: list[str], object: str | None, method: str | None, seed: int | None
    ) -> Destination: ...
    @property
    def path(self) -> Path: ...
    @property
    def schema(self) -> Schema: ...
    @property
    def layouts(self) -> list[tuple[str, str, list[tuple[bool, int]]]]: ...
    @property
    def leads(self) -> tuple[str, list[float], str] | None: ...
    @property
    def ids(self) -> list[str]: ...
    def check_dates(self, ids: list[str], dates: list[Labels]) -> None: ...
    def check_arrays(self, fields: _Fields) -> None: ...
    def check_draft(self, draft: _Path) -> None: ...
