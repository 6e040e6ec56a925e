"""Writes studies in which one sample is larger than the memory that claimc may use.

All samples of a file are links to the same stored arrays, which saves disk and no work. The
artifact is exactly the reference times 1 + ERROR, so Q is -ERROR and the claim is supported.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

SAMPLES = 4
ERROR = 2**-7


@dataclass(frozen=True)
class Grid:
    frames: int
    space: tuple[int, ...]
    fields: tuple[str, ...]

    @property
    def name(self) -> str:
        return "x".join(map(str, (*self.space, self.frames)))

    @property
    def sample_bytes(self) -> int:
        return 4 * self.frames * math.prod(self.space) * len(self.fields)


def contract(grid: Grid) -> str:
    axes = dict(zip("xyz", grid.space, strict=False))
    order = ", ".join(["t", *axes])
    first, last = grid.fields[0], grid.fields[-1]
    return (
        f"schema box {{\n  time t = nodes(0, 1, {grid.frames}) given 1\n"
        + "".join(f"  axis {axis} = cells(0, 1, {n})\n" for axis, n in axes.items())
        + "".join(f'  field {f}({order}) stored "{{sample}}/{f}[{order}]"\n' for f in grid.fields)
        + "  accuracy nrmse\n}\n\nclaim transport {\n  object box\n"
        f"  coordinate max(mean(abs({first} * d({last}, x))), over = t)\n"
        "  focal (-inf, 1000]\n  evidence conformal(50%)\n}\n"
    )


def write(folder: Path, grid: Grid) -> None:
    folder.mkdir()
    (folder / "box.claim").write_text(contract(grid))
    (folder / "study.toml").write_text(
        'contracts = ["box.claim"]\naccept = ["identical-samples"]\n\n'
        '[[object]]\nname = "box"\nreference = "reference.h5"\n'
        f"split = {{ calibration = {SAMPLES // 2}, evaluation = {SAMPLES // 2} }}\n\n"
        '[[method]]\nname = "scaled"\nartifacts = "scaled.h5"\n'
    )
    # With ten binary places, the scaled values fit float32 without rounding.
    pattern = np.random.default_rng(0).integers(1024, 2048, grid.space).astype("f4") / 1024
    for name, factor in (("reference", 1.0), ("scaled", 1 + ERROR)):
        with h5py.File(folder / f"{name}.h5", "w") as file:
            for field in grid.fields:
                data = file.create_dataset(f"0/{field}", (grid.frames, *grid.space), "f4")
                for frame in range(grid.frames):
                    data[frame] = (pattern + frame / 1024) * factor
                for sample in range(1, SAMPLES):
                    file[f"{sample}/{field}"] = data
