"""Judge a model's predictions as evidence for scientific claims.

`check`, `freeze` and `run` do what the commands of those names do, and `compile` gives contracts
that judge arrays in memory. docs/python.md is the manual.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._core import VERSION as __version__
from ._messages import ClaimError, ClaimWarning, Diagnostic

if TYPE_CHECKING:
    from ._contracts import Calibrated, Contract, Contracts, Judgements, compile, contracts
    from ._results import Results, read_results
    from ._saving import save_predictions
    from ._study import Checked, Lock, check, freeze, run, samples
else:
    # The command starts here too, and should not wait for NumPy and pandas to load.
    def __getattr__(name: str) -> object:
        if name in __all__:
            for home in ("._contracts", "._results", "._saving", "._study"):
                if name in import_module(home, __name__).__all__:
                    return getattr(import_module(home, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Calibrated",
    "Checked",
    "ClaimError",
    "ClaimWarning",
    "Contract",
    "Contracts",
    "Diagnostic",
    "Judgements",
    "Lock",
    "Results",
    "__version__",
    "check",
    "compile",
    "contracts",
    "freeze",
    "read_results",
    "run",
    "samples",
    "save_predictions",
]
