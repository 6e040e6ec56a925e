"""Costs that must grow no faster than the job, each under a cap of 4 GB on memory."""

import csv
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import scalars
from bench import Bench
from report import Row, heading, table
from timing import Run, interleave, process

CLAIM = """claim c{name} {{
  object s
  assume "Drawn alike."
  coordinate {coordinate}
  focal [1.5, inf)
  evidence conformal(50%)
}}
"""
STUDY = """contracts = ["s.claim"]
accept = ["identical-samples"]
[[object]]
name = "s"
reference = "truth.h5"
samples = "samples.csv"
[[method]]
name = "model"
artifacts = "model.h5"
"""
SMALL = scalars.Design(families=6, lineages=2, groups=30, methods=4, seeds=1)


def contracts(folder: Path, schema: str, *coordinates: str) -> None:
    folder.mkdir()
    claims = (CLAIM.format(name=n, coordinate=it) for n, it in enumerate(coordinates))
    (folder / "s.claim").write_text(f"schema s {{\n{schema}\naccuracy rmse\n}}\n{''.join(claims)}")


def study(folder: Path, ids: list[int]) -> None:
    rows = (f"{it},{'evaluation' if n % 2 else 'calibration'}\n" for n, it in enumerate(ids))
    (folder / "samples.csv").write_text("sample,role\n" + "".join(rows))
    (folder / "study.toml").write_text(STUDY)


def grid(side: int, *axes: str) -> str:
    lines = [f"axis {it} = cells(-1, 1, {side})" for it in axes]
    return "\n".join([*lines, 'field u({0}) stored "u[sample, {0}]"'.format(", ".join(axes))])


def long_reference(folder: Path, rows: int) -> None:
    contracts(folder, 'field u stored "u[sample]"', "u")
    ids = list(range(0, rows, rows // 200))
    study(folder, ids)
    truth = np.random.default_rng(0).random(rows, np.float32) + 1
    with h5py.File(folder / "truth.h5", "w") as file, h5py.File(folder / "model.h5", "w") as model:
        file["u"], model["u"], model["sample"] = truth, truth[ids] * 1.01, ids


def disc(folder: Path, claims: int) -> None:
    schema = grid(2048, "x", "y") + "\nregion disc = x^2 + y^2 < 0.9"
    contracts(folder, schema, *(f"{n} + mean(u[disc])" for n in range(claims)))


def long_axis(folder: Path, lineages: int) -> None:
    schema = grid(2**24, "x") + "".join(f"\nlineage l{n}" for n in range(lineages))
    contracts(folder, schema, "mean(u)")


def sphere(folder: Path, side: int) -> None:
    """The model is 2 throughout, so the integral is twice the sphere's volume."""
    contracts(folder, grid(side, "x", "y", "z"), "integral(u[x^2 + y^2 + z^2 < 0.25])")
    study(folder, [0, 1])
    for name, values in ("truth", [1, 3]), ("model", [2, 2]):
        with h5py.File(folder / f"{name}.h5", "w") as file:
            file["u"] = np.broadcast_to(
                np.array(values, np.uint8)[:, None, None, None], (2, *[side] * 3)
            )


def design(field: str, base: scalars.Design = SMALL) -> Callable[[Path, int], None]:
    def write(folder: Path, n: int) -> None:
        scalars.write(folder, replace(base, **{field: n}))
        roles = ("validation", "calibration", "evaluation")
        rows = (f"{i},{roles[i % 3]}\n" for i in range(2 * base.groups))
        (folder / "samples.csv").write_text("sample,role\n" + "".join(rows))

    return write


def capped(bench: Bench, command: str, folder: Path) -> Run:
    out = bench.scratch / "out"
    shutil.rmtree(out, ignore_errors=True)
    target = [folder] if command == "check" else [folder / "study.toml", "--out", out]
    return process(
        "/bin/sh", "-c", 'ulimit -v 4000000; exec "$0" "$@"', bench.claimc, command, *target
    )


#: The command, its input, the smaller size, and the most time and memory at ten times that.
CASES: dict[str, tuple[str, Callable[[Path, int], None], int, float, float]] = {
    "methods": ("analyze", design("methods"), 10, 25, 25),
    "lineages": ("analyze", design("lineages"), 10, 12.5, 12.5),
    "families": ("analyze", design("families"), 6, 12.5, 12.5),
    "ranked methods": ("run", design("methods", replace(SMALL, families=1)), 100, 25, 25),
    "rows, of which 200 are listed": ("run", long_reference, 5_000_000, 1.25, 1.25),
    "claims on one disc": ("check", disc, 3, 12.5, 1.25),
    "lineages on a long axis": ("check", long_axis, 4, 12.5, 1.25),
}


def section(bench: Bench) -> None:
    heading("Ten times the job", "Each is timed once. Pairs of methods are allowed 25 times.")
    report, rows = bench.report, list[Row]()
    for name, (command, write, few, most_time, most_memory) in CASES.items():
        few = max(few // bench.size.smaller, 2)
        folders = {n: bench.folder(f"{name}-{n}", bound(write, n)) for n in (few, 10 * few)}
        sides = {str(n): partial(capped, bench, command, it) for n, it in folders.items()}
        small, large = interleave(sides, [], 1).values()
        rows.append(
            {
                "Job": f"`{command}`, {few:,} to {10 * few:,} {name}",
                "Seconds": f"{small.seconds:.2f} to {large.seconds:.2f}",
                "Time": report.at_most(large / small, most_time),
                "Peak MiB": f"{small.peak_mib:.0f} to {large.peak_mib:.0f}",
                "Memory": report.at_most(large.peak_mib / small.peak_mib, most_memory),
            }
        )
    table(rows)
    side = 512 if bench.size.smaller == 1 else 64
    run = capped(bench, "run", bench.folder(f"sphere-{side}", bound(sphere, side)))
    (row,) = csv.DictReader((bench.scratch / "out/calibration.csv").read_text().splitlines())
    radius = float(row["radius"])
    centres = (np.arange(side) * 2 + 1 - side) ** 2
    cells = sum(int((x + centres[:, None] + centres < side**2 / 4).sum()) for x in centres)
    faults = [] if np.isclose(radius, cells * (2 / side) ** 3, 1e-12, 0) else [f"sphere: {radius}"]
    heading(f"A sphere in {side}³", "Two samples and one method.")
    table(
        [
            {
                "Seconds": run.seconds,
                "Peak MiB": run.peak_bytes / 2**20,
                "Volume": report.outcome(faults),
            }
        ]
    )


def bound(write: Callable[[Path, int], None], size: int) -> Callable[[Path], None]:
    return lambda folder: write(folder, size)
