"""Writes a timing study shaped like PDEBench's shallow-water file. The values are synthetic.

usage: workload.py DIR LAYOUT [SAMPLES]

same       artifacts stored [sample, t, x, y], contiguous
time-last  artifacts stored [sample, x, y, t, 1], as PDEBench's baselines emit them
gzip       as `same`, in shuffled gzip chunks of one frame
automatic  as `gzip`, in the chunks that h5py chooses, which span samples
packed     as `gzip`, as int16 with a scale and an offset
blosc      Zarr 2 with Blosc and LZ4, in the chunks that zarr-python chooses, which span samples

Two methods with three seeds each; 46 MB a sample in the seven files. Needs numpy, h5py and zarr.
"""

import sys
from pathlib import Path
from typing import Any

import h5py
import numcodecs
import numpy as np
import zarr

METHODS = {"sharp": 0.002, "blunt": 0.01}
SCALE, OFFSET = np.float32(2**-14), np.float32(1)
CONTRACT = """\
schema water {
  time t = nodes(0, 1, 101) given 10
  axis x = cells(-2.5, 2.5, 128)
  axis y = cells(-2.5, 2.5, 128)
  field h(t, x, y) stored "{sample}/data[t, x, y, 0]"
  accuracy nrmse
}

claim level {
  object     water
  coordinate mean(h[t = 1, x in [0, 1.25], y in [0, 1.25]])
  focal      [0.97, 1.03]
  gap        0.005
  evidence   conformal(95%)
}

claim extent {
  object     water
  coordinate max(fraction(h > 1.1), over = t)
  focal      [0.3001, 0.4001]
  gap        0.01
  evidence   conformal(95%)
}
"""


def create(path: Path, layout: str, shape: tuple[int, ...]) -> Any:
    """An artifact's array. Its file closes when the array is dropped."""
    if layout == "blosc":
        blosc = numcodecs.Blosc("lz4", 5, numcodecs.Blosc.SHUFFLE)
        group = zarr.open_group(path, zarr_format=2)
        return group.create_array("pred", shape=shape, dtype="f4", compressors=blosc)
    file = h5py.File(path, "w")
    if layout in ("same", "time-last"):
        return file.create_dataset("pred", shape, "f4")
    array = file.create_dataset(
        "pred",
        shape,
        "i2" if layout == "packed" else "f4",
        chunks=layout == "automatic" or (1, 1, 128, 128),
        compression="gzip",
        compression_opts=1,
        shuffle=True,
        rdcc_nbytes=2**26,
        rdcc_nslots=100_003,
    )
    if layout == "packed":
        array.attrs.update(scale_factor=SCALE, add_offset=OFFSET)
    return array


def main(folder: Path, layout: str, samples: int) -> None:
    folder.mkdir(parents=True)
    time_last, suffix = layout == "time-last", "zarr" if layout == "blosc" else "h5"
    stored = "pred[sample, x, y, t, 0]" if time_last else "pred[sample, t, x, y]"
    (folder / "water.claim").write_text(CONTRACT)
    (folder / "samples.csv").write_text(
        "sample,role\n"
        + "".join(f"{i},{'evaluation' if i % 2 else 'calibration'}\n" for i in range(samples))
    )
    (folder / "study.toml").write_text(
        'contracts = ["water.claim"]\n\n[[object]]\nname = "water"\n'
        'reference = "reference.h5"\nsamples = "samples.csv"\n'
        + "".join(
            f'\n[[method]]\nname = "{m}"\nseeds = [0, 1, 2]\nartifacts = "{m}-{{seed}}.{suffix}"\n'
            f'stored = {{ h = "{stored}" }}\n'
            for m in METHODS
        )
    )

    shape = (samples, 128, 128, 101, 1) if time_last else (samples, 101, 128, 128)
    artifacts = [
        (error, create(folder / f"{method}-{seed}.{suffix}", layout, shape))
        for method, error in METHODS.items()
        for seed in range(3)
    ]

    rng = np.random.default_rng(0)
    x = (np.arange(128) + 0.5) * 5 / 128 - 2.5
    phase = (3 * np.hypot(*np.meshgrid(x, x)) - np.linspace(0, 4, 101)[:, None, None]).astype("f4")
    noise = rng.standard_normal(phase.shape, "f4")
    with h5py.File(folder / "reference.h5", "w") as reference:
        for i in range(samples):
            h = 1 + rng.uniform(0.1, 0.3) * np.sin(phase + rng.uniform(0, 6.28))
            reference[f"{i:04}/data"] = h[..., None]
            for error, array in artifacts:
                pred = h + error * (np.roll(noise, rng.integers(101), 0) + rng.normal())
                if layout == "packed":
                    pred = np.rint((pred - OFFSET) / SCALE).astype("i2")
                array[i] = pred.transpose(1, 2, 0)[..., None] if time_last else pred


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]) if len(sys.argv) > 3 else 80)
