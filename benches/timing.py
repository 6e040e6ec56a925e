"""Times whole processes against each other, in turns, so that a busy moment slows every side."""

import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from floors import bare_read

HERE = Path(__file__).resolve().parent


class CommandFailed(Exception):
    pass


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int = 0
    output: str = ""


@dataclass(frozen=True)
class Series:
    """One side's runs, a round each."""

    runs: list[Run]

    @property
    def seconds(self) -> float:
        return statistics.median(run.seconds for run in self.runs)

    @property
    def peak_mib(self) -> float:
        return max(run.peak_bytes for run in self.runs) / 2**20

    @property
    def output(self) -> str:
        return self.runs[-1].output

    def __truediv__(self, other: "Series") -> float:
        """The median of the ratios of time within each round."""
        pairs = zip(self.runs, other.runs, strict=True)
        return statistics.median(a.seconds / b.seconds for a, b in pairs)


def process(*command: object) -> Run:
    words = [str(word) for word in command]
    # The baselines already have a process on each core.
    limits = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
    done = subprocess.run(
        [sys.executable, "-I", "-S", HERE / "stopwatch.py", *words],
        env=os.environ | dict.fromkeys(limits, "1"),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise CommandFailed(f"`{' '.join(words)}` failed:\n{done.stderr}")
    output, _, last = done.stdout.rstrip().rpartition("\n")
    seconds, peak_bytes = last.split()
    return Run(float(seconds), int(peak_bytes), output)


def script(name: str, *arguments: object) -> Run:
    return process(sys.executable, HERE / name, *arguments)


def interleave(
    sides: Mapping[str, Callable[[], Run]], files: Sequence[Path], rounds: int
) -> dict[str, Series]:
    series = {name: Series([]) for name in sides}
    for _ in range(rounds):
        bare_read(files)  # Some machines drop their page cache when it is left idle.
        for name, side in sides.items():
            series[name].runs.append(side())
    return series
