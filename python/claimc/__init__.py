"""Judge a model's predictions as evidence for scientific claims.

Each command is a function of its name, such as `init` and `run`. `evaluate` judges arrays in
memory, and `compile` gives contracts for a training loop. docs/python.md is the manual.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._core import VERSION as __version__
from ._messages import ClaimError, ClaimWarning, Diagnostic

if TYPE_CHECKING:
    from ._commands import (
        Explanation,
        Findings,
        Inspection,
        NewVerdicts,
        Printed,
        Report,
        analyze,
        audit,
        calibrate,
        controls,
        design,
        explain,
        fmt,
        init,
        inspect,
        measure,
        plan,
        report,
        verdict,
        verify,
    )
    from ._contracts import Calibrated, Contract, Contracts, Judgements, compile, contracts
    from ._evaluate import evaluate
    from ._results import Results, read_results
    from ._saving import save_predictions
    from ._study import Checked, Lock, check, freeze, run, samples
else:
    # The command starts here too, and should not wait for NumPy and pandas to load.
    def __getattr__(name: str) -> object:
        if name in __all__:
            for home in (
                "._commands",
                "._contracts",
                "._evaluate",
                "._results",
                "._saving",
                "._study",
            ):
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
    "Explanation",
    "Findings",
    "Inspection",
    "Judgements",
    "Lock",
    "NewVerdicts",
    "Printed",
    "Report",
    "Results",
    "__version__",
    "analyze",
    "audit",
    "calibrate",
    "check",
    "compile",
    "contracts",
    "controls",
    "design",
    "evaluate",
    "explain",
    "fmt",
    "freeze",
    "init",
    "inspect",
    "measure",
    "plan",
    "read_results",
    "report",
    "run",
    "samples",
    "save_predictions",
    "verdict",
    "verify",
]
