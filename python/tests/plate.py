"""A small study on a square plate, with its answers worked out in NumPy."""

import h5py
import numpy as np

SCHEMA = """
schema plate {
  time t = nodes(0 s, 2 s, 3) given 1
  axis x = cells(0 m, 1 m, 4)
  axis y = cells(0 m, 1 m, 4)
  field T(t, x, y): K stored "T[sample, t, x, y]"
  accuracy nrmse
}
"""
WARM = """
claim warm {
  object     plate
  assume     "Plates are drawn alike."
  coordinate mean(T[t = last, x < 50 cm])
  focal      [300 K, inf)
  evidence   conformal(95%)
}
"""
USUAL = """
claim usual {
  object     plate
  assume     "Plates are drawn alike."
  coordinate fraction(T[t = last] > pilot(50%, mean(T[t = last])))
  focal      [0.3, inf)
  evidence   conformal(95%)
}
"""
STUDY = """
contracts = ["plate.claim"]

[[object]]
name = "plate"
reference = "truth.h5"
samples = "samples.csv"

[[method]]
name = "sharp"
artifacts = "sharp.h5"

[[method]]
name = "blunt"
seeds = [0, 1]
artifacts = "blunt{seed}.h5"
"""

VALIDATION, CALIBRATION, EVALUATION = slice(0, 10), slice(10, 49), slice(49, 100)
# Evaluation groups of unequal size, so that S is not a plain mean.
GROUPS = np.array([f"g{n}" if n < 70 else f"g{n // 6 * 6}x" for n in range(100)])


def coordinate(values):
    return values[:, -1, :2, :].mean(axis=(1, 2))


def radius(predicted, truth):
    """With 39 groups, the 95% rank is 38."""
    return np.sort(np.abs(coordinate(predicted) - coordinate(truth))[CALIBRATION])[37]


def verdicts(predicted, truth):
    estimates, half = coordinate(predicted[EVALUATION]), radius(predicted, truth)
    outcomes = [estimates - half >= 300, estimates + half < 300]
    return np.select(outcomes, ["supported", "refuted"], "unknown")


def support(verdicts):
    groups = GROUPS[EVALUATION]
    return np.mean([np.mean(verdicts[groups == own] == "supported") for own in set(groups)])


def save(path, **datasets):
    with h5py.File(path, "w") as file:
        file.update(datasets)


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


class Plate:
    def __init__(self, folder):
        self.folder, self.study, self.out = folder, folder / "study.toml", folder / "out"
        rng = np.random.default_rng(1)
        shape = (100, 3, 4, 4)
        self.truth = rng.normal(300, 3, (100, 1, 1, 1)) + rng.normal(0, 2, shape)
        self.sharp = self.truth + rng.normal(0, 1, shape)
        save(folder / "truth.h5", T=self.truth)
        save(folder / "sharp.h5", T=self.sharp)
        for seed in (0, 1):
            save(folder / f"blunt{seed}.h5", T=self.truth + rng.normal(0, 4, shape))
        roles = ["validation"] * 10 + ["calibration"] * 39 + ["evaluation"] * 51
        rows = [f"{n},{roles[n]},{GROUPS[n]}\n" for n in range(100)]
        (folder / "samples.csv").write_text("sample,role,group\n" + "".join(rows))
        (folder / "plate.claim").write_text(SCHEMA + WARM + USUAL)
        self.study.write_text(STUDY)

    def edit(self, name, old, new):
        path = self.folder / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
