from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

from ._arrays import Dimension

__all__ = [
    "VERSION",
    "Calibrated",
    "Contract",
    "Contracts",
    "Destination",
    "Schema",
    "check",
    "compile",
    "contracts",
    "freeze",
    "main",
    "measure_share",
    "run",
    "sample_ids",
    "samples",
    "verify",
]

_Path: TypeAlias = str | PathLike[str]
_Fields: TypeAlias = dict[str, NDArray[Any]]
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
def compile(text: str) -> Contracts: ...
def contracts(study: _Path) -> Contracts: ...

@final
class Schema:
    @property
    def fields(self) -> list[str]: ...
    @property
    def predicted(self) -> list[str]: ...
    def arrange(
        self,
        field: str,
        dimensions: Sequence[Dimension],
        unit: str | None,
        is_input: bool,
    ) -> list[int]: ...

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
    def check_arrays(self, fields: _Fields) -> None: ...
    def check_draft(self, draft: _Path) -> None: ...
