"""Markdown tables, targets, and whether claimc's results agree with the other side's."""

import json
import math
import os
import platform
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np

Q_RELATIVE = 1e-6
S_ABSOLUTE = 1e-9

# By method, then "q" or "s".
Row = dict[str, str | float]
Scores = Mapping[str, Mapping[str, float]]


class Report:
    def __init__(self) -> None:
        self.met: list[bool] = []
        self.disagreements: list[str] = []

    def at_least(self, value: float, target: float, unit: str = "x") -> str:
        return self.target(value >= target, f"{figure(value)}{unit}", f"≥ {target:g}")

    def at_most(self, value: float, target: float, unit: str = "x") -> str:
        return self.target(value <= target, f"{figure(value)}{unit}", f"≤ {target:g}")

    def target(self, met: bool, value: str, target: str) -> str:
        self.met.append(met)
        return f"{value} ({target}: {'met' if met else '**missed**'})"

    def agreement(self, study: str, leaderboard: str, expected: Scores) -> str:
        found = standings(leaderboard)
        if found.keys() != expected.keys():
            return self.outcome([f"{study}: the methods are {[*found]}, not {[*expected]}"])
        faults = []
        for method, scores in expected.items():
            for key, limit in (("q", Q_RELATIVE * abs(scores["q"])), ("s", S_ABSOLUTE)):
                ours, theirs = found[method][key]["value"], scores[key]
                # Written so that NaN disagrees.
                if not abs(ours - theirs) <= limit:
                    faults.append(f"{study}: {key.upper()} of {method} is {ours}, not {theirs}")
        return self.outcome(faults)

    def outcome(self, faults: list[str]) -> str:
        self.disagreements += faults
        return "**disagree**" if faults else "agree"

    def conclude(self) -> None:
        print(f"\n## Summary\n\nTargets met: {sum(self.met)} of {len(self.met)}.")
        print("Results that disagree:\n" if self.disagreements else "No results disagree.")
        for fault in self.disagreements:
            print(f"- {fault}")


def standings(leaderboard: str) -> dict[str, dict[str, dict[str, float]]]:
    """From leaderboard.json: by method, then "q" or "s", then "value", "lower" or "upper"."""
    (board,) = json.loads(leaderboard)["leaderboards"]
    return {
        row["method"]: {key: row[key] or {"value": math.nan} for key in "qs"}
        for row in board["methods"]
    }


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def heading(title: str, remark: str) -> None:
    print(f"\n## {title}\n\n{remark}", flush=True)


def table(rows: Sequence[Mapping[str, str | float]]) -> None:
    """The keys are the column names."""
    cells = [[v if isinstance(v, str) else figure(v) for v in row.values()] for row in rows]
    print()
    for line in [[*rows[0]], ["---"] * len(rows[0]), *cells]:
        print(f"| {' | '.join(line)} |", flush=True)


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} logical cores, "
        f"{memory:.0f} GiB, {platform.system()} {platform.release()}; "
        f"Python {platform.python_version()}, NumPy {np.__version__}, h5py {h5py.__version__}."
    )
