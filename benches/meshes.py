"""Writes closed surfaces with a pressure on each, and judges their drag with pyvista and NumPy.

usage: meshes.py FOLDER PROCESSES
"""

import json
import math
import sys
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pyvista as pv

METHODS = {"close": 0.01, "rough": 0.05}

CLAIMS = """schema body {
  axis face = cells(mesh): m
  field p(face): Pa stored "{file}/p[face]"
  accuracy nrmse
}
claim drag {
  object     body
  assume     "Shapes are drawn alike."
  coordinate integral(-p * face.nx)
  focal      (-inf, 4.8 N]
  evidence   conformal(50%)
}
"""
STUDY = """contracts = ["body.claim"]
[[object]]
name = "body"
reference = "truth/{sample}.vtp"
samples = "samples.csv"
"""


def write(folder: Path, cells: int, samples: int) -> None:
    random, side = np.random.default_rng(0), math.isqrt(cells // 2)
    for name in "truth", *METHODS:
        (folder / name).mkdir(parents=True)
    for sample in range(samples):
        body = pv.Sphere(radius=1, theta_resolution=side + sample, phi_resolution=side + 2)
        body = body.scale(random.uniform(0.9, 1.2, 3))
        body.clear_data()
        x, y, _ = body.cell_centers().points.T
        body["p"] = np.float32(1 - x + np.sin(5 * y))
        # Uncompressed, since both sides would otherwise spend their time in inflating.
        body.save(folder / f"truth/{sample}.vtp", compression=None)
        for name, error in METHODS.items():
            guess = np.float32(body["p"] * (1 + error * random.normal()))
            np.savez(folder / f"{name}/{sample}.npz", p=guess)
    roles = (f"{n},{'evaluation' if n % 2 else 'calibration'}\n" for n in range(samples))
    methods = (f'[[method]]\nname = "{it}"\nartifacts = "{it}/{{sample}}.npz"\n' for it in METHODS)
    (folder / "samples.csv").write_text("sample,role\n" + "".join(roles))
    (folder / "body.claim").write_text(CLAIMS)
    (folder / "study.toml").write_text(STUDY + "".join(methods))


def measure(path: Path) -> list[tuple[float, float, float]]:
    """For each method: the true drag, its own, and its nRMSE."""
    body = pv.read(path)
    sizes = body.compute_cell_sizes(length=False, volume=False)["Area"]
    normals = body.compute_normals(point_normals=False, consistent_normals=False)["Normals"]
    facing, truth = -sizes * normals[:, 0], np.asarray(body["p"], float)
    guesses = (np.load(path.parents[1] / it / f"{path.stem}.npz")["p"] for it in METHODS)
    return [
        (truth @ facing, it @ facing, float(np.linalg.norm(it - truth) / np.linalg.norm(truth)))
        for it in guesses
    ]


def main(folder: Path, processes: int) -> None:
    paths = sorted(folder.glob("truth/*.vtp"), key=lambda path: int(path.stem))
    with Pool(processes) as pool:
        measured = np.array(pool.map(measure, paths, chunksize=1))
    scores = {}
    for name, (truth, drag, error) in zip(METHODS, measured.transpose(1, 2, 0), strict=True):
        misses = np.sort(abs(drag - truth)[::2])
        radius = misses[math.ceil((len(misses) + 1) / 2) - 1]
        scores[name] = {"q": -error[1::2].mean(), "s": (drag[1::2] + radius <= 4.8).mean()}
    print(json.dumps(scores))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
