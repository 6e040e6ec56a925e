"""What a careful NumPy user would write for the study of workload.py; prints Q and S per method.

usage: baseline.py DIR [PROCESSES [LEVEL-IN-PERCENT]]

Each reference sample is read once, buffers are reused, arithmetic stays in float32 and samples
are spread over processes. It skips the bootstrap and writes no files. Needs numpy and h5py.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Coordinates = Callable[[Array], tuple[float, ...]]

GIVEN = 10
RUNS = [(method, seed) for method in ("sharp", "blunt") for seed in range(3)]
FOCAL = np.array([[0.97, 1.03], [0.3001, 0.4001]])


def coordinates(h: Array) -> tuple[float, float]:
    above = h > 1.1
    if above.flags.c_contiguous:
        counts = [np.count_nonzero(frame) for frame in above]
    else:
        counts = above.sum((1, 2), dtype="u2")
    return h[-1, 64:96, 64:96].mean(dtype="f8"), max(counts) / h[0].size


def measure(folder: Path, coordinates: Coordinates, claims: int, samples: Array) -> Array:
    """[sample, run, (each claim's estimate, each claim's truth, nRMSE)]"""
    reference = h5py.File(folder / "reference.h5")
    artifacts = [h5py.File(folder / f"{method}-{seed}.h5")["pred"] for method, seed in RUNS]
    buffer = np.empty(artifacts[0].shape[1:], "f4")
    pred = (buffer[..., 0].transpose(2, 0, 1) if buffer.ndim == 4 else buffer)[GIVEN:]
    ref = np.empty_like(pred)  # in the artifacts' memory order
    out = np.full((len(samples), len(RUNS), 2 * claims + 1), np.nan)
    for row, i in zip(out, samples, strict=True):
        ref[...] = reference[f"{i:04}/data"][GIVEN:][..., 0]
        row[:, claims:-1] = coordinates(ref)
        energy = np.einsum("txy,txy->t", ref, ref) if i % 2 else None
        for cell, artifact in zip(row, artifacts, strict=True):
            artifact.read_direct(buffer, np.s_[i])
            if artifact.dtype.kind == "i":
                pred *= artifact.attrs["scale_factor"]
                pred += artifact.attrs["add_offset"]
            if not np.isfinite(pred).all():
                continue
            cell[:claims] = coordinates(pred)
            if energy is not None:
                pred -= ref
                cell[-1] = np.sqrt(np.einsum("txy,txy->t", pred, pred) / energy).mean()
    return out


def main(
    coordinates: Coordinates, focal: Array, folder: str, processes: str = "2", level: str = "95"
) -> None:
    claims = len(focal)
    with h5py.File(Path(folder, "reference.h5")) as reference:
        shares = np.array_split(np.arange(len(reference)), int(processes))
    with Pool(int(processes)) as pool:
        table = np.concatenate(
            pool.map(partial(measure, Path(folder), coordinates, claims), shares)
        )
    calibration, evaluation = table[0::2], table[1::2]
    rank = -(-(len(calibration) + 1) * int(level) // 100)
    radius = np.sort(np.abs(calibration[..., :claims] - calibration[..., claims:-1]), 0)[rank - 1]
    estimate = evaluation[..., :claims]
    supported = (estimate - radius >= focal[:, 0]) & (estimate + radius <= focal[:, 1])
    print(
        json.dumps(
            {
                method: {
                    "q": -evaluation[:, k : k + 3, -1].mean(),
                    "s": supported[:, k : k + 3].mean(),
                }
                for k, (method, _) in list(enumerate(RUNS))[::3]
            }
        )
    )


if __name__ == "__main__":
    main(coordinates, FOCAL, *sys.argv[1:])
