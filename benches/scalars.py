"""Studies with one number to a sample, where the statistics are all of the work."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from baseline import Array

FOCAL = (1.25, 1.75)


@dataclass(frozen=True)
class Design:
    families: int
    lineages: int
    groups: int
    """Evaluation groups in a lineage, each of one sample. As many again calibrate."""
    methods: int
    seeds: int

    def objects(self) -> list[str]:
        return [f"f{i}.l{j}" for i in range(self.families) for j in range(self.lineages)]


LEADERBOARD = Design(families=10, lineages=3, groups=20, methods=6, seeds=3)


def write(folder: Path, design: Design) -> None:
    folder.mkdir()
    lineages = "".join(f"  lineage l{j}\n" for j in range(design.lineages))
    contracts = (
        f'schema f{i} {{\n  field nu stored "nu[sample]"\n  accuracy relative_l2\n{lineages}}}\n\n'
        f"claim middle {{\n  object f{i}\n  coordinate nu\n  focal {list(FOCAL)}\n"
        "  evidence conformal(95%)\n}\n\n"
        for i in range(design.families)
    )
    (folder / "scalars.claim").write_text("".join(contracts))
    roles = ("calibration", "evaluation")
    rows = (f"{i},{roles[i % 2]}\n" for i in range(2 * design.groups))
    (folder / "samples.csv").write_text("sample,role\n" + "".join(rows))
    objects = (
        f'\n[[object]]\nname = "{name}"\nreference = "{name}.h5"\nsamples = "samples.csv"\n'
        for name in design.objects()
    )
    methods = (
        f'\n[[method]]\nname = "m{m}"\nseeds = {list(range(design.seeds))}\n'
        f'artifacts = "{{object}}-m{m}-{{seed}}.h5"\n'
        for m in range(design.methods)
    )
    (folder / "study.toml").write_text(
        "".join(['contracts = ["scalars.claim"]\n', *objects, *methods])
    )

    # Families, lineages and seeds each differ in difficulty, so that every level of a draw counts.
    rng = np.random.default_rng(0)
    of_family = rng.uniform(0.5, 1.5, design.families).repeat(design.lineages)
    of_seed = rng.uniform(0.8, 1.2, (design.methods, design.seeds))
    for name, difficulty in zip(design.objects(), of_family, strict=True):
        truth = rng.uniform(1, 2, 2 * design.groups)
        store(folder / f"{name}.h5", truth)
        spread = 0.01 * difficulty * rng.uniform(0.7, 1.3)
        for m, seed in np.ndindex(design.methods, design.seeds):
            noise = rng.normal(0, spread * (m + 1) * of_seed[m, seed], truth.shape)
            store(folder / f"{name}-m{m}-{seed}.h5", truth + noise)


def store(path: Path, values: Array) -> None:
    with h5py.File(path, "w") as file:
        file["nu"] = values.astype("f4")


def load(path: Path) -> Array:
    with h5py.File(path) as file:
        return np.asarray(file["nu"], "f8")


def panel(folder: Path, design: Design) -> Array:
    """[family, lineage, group, method, seed, (q, W)], computed without claimc."""
    out = np.empty((len(design.objects()), design.groups, design.methods, design.seeds, 2))
    rank = -(-(design.groups + 1) * 95 // 100)
    for lineage, name in zip(out, design.objects(), strict=True):
        truth = load(folder / f"{name}.h5")
        for m, seed in np.ndindex(design.methods, design.seeds):
            estimate = load(folder / f"{name}-m{m}-{seed}.h5")
            error = np.abs(estimate - truth)
            radius = np.sort(error[0::2])[rank - 1]
            supported = (estimate - radius >= FOCAL[0]) & (estimate + radius <= FOCAL[1])
            lineage[:, m, seed] = np.stack([-error / truth, supported], -1)[1::2]
    return out.reshape(design.families, design.lineages, *out.shape[1:])
