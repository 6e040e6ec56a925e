"""What every section needs: the binary, the sizes, the data and a place to write."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import workload
from large import Grid
from report import Report
from timing import Run, process

FIELDS = ("density", "pressure", "vx", "vy")


@dataclass(frozen=True)
class Size:
    rounds: int
    samples: int
    chunked_samples: int
    level: int
    """In percent. A few samples cannot calibrate a 95% region."""
    growth_from: int
    grids: tuple[Grid, ...]
    scalar_samples: int
    forecast_days: int
    surfaces: tuple[int, int]
    """The cells of each, and how many there are."""
    smaller: int
    """What divides the sizes in `scaling`."""


FULL = Size(
    rounds=5,
    samples=80,
    chunked_samples=40,
    level=95,
    growth_from=20,
    grids=(Grid(1000, (512, 512), FIELDS[:1]), Grid(21, (128, 128, 128), FIELDS)),
    scalar_samples=1_000_000,
    forecast_days=360,
    surfaces=(1_000_000, 24),
    smaller=1,
)
QUICK = Size(
    rounds=1,
    samples=8,
    chunked_samples=4,
    level=50,
    growth_from=2,
    grids=(Grid(50, (512, 512), FIELDS[:1]), Grid(21, (64, 64, 64), FIELDS)),
    scalar_samples=50_000,
    forecast_days=40,
    surfaces=(20_000, 16),
    smaller=10,
)


@dataclass(frozen=True)
class Bench:
    claimc: Path
    size: Size
    data: Path
    scratch: Path
    report: Report

    def run(self, study: Path, threads: int = 2, cached: bool = False) -> Run:
        """Its output is leaderboard.json. A cached run finds what the run before it left."""
        out = self.scratch / "out"
        if out.exists() and not cached:
            shutil.rmtree(out)
        run = process(self.claimc, "run", study, "--out", out, "--threads", threads)
        return replace(run, output=(out / "leaderboard.json").read_text())

    def folder(self, name: str, write: Callable[[Path], None]) -> Path:
        """Data are written once. They get their name last, so a part never passes for the whole."""
        folder = self.data / name
        if not folder.exists():
            print(f"writing {folder}", file=sys.stderr)
            unfinished = self.scratch / f"unfinished-{name}"
            write(unfinished)
            os.sync()  # Or the disk would still be busy during the measurement.
            unfinished.rename(folder)
        return folder

    def water(self, layout: str, samples: int) -> Path:
        usual = FULL.samples if layout in ("same", "time-last") else FULL.chunked_samples
        name = layout if samples == usual else f"{layout}-{samples}"
        return self.folder(name, lambda folder: workload.main(folder, layout, samples))

    def water_study(self, folder: Path, name: str, contract: str = workload.CONTRACT) -> Path:
        """A study of a workload's files, with this contract at this size's level."""
        own = self.links(folder, name, but="water.claim")
        (own / "water.claim").write_text(contract.replace("95%", f"{self.size.level}%"))
        return own / "study.toml"

    def with_draws(self, folder: Path, inference: str, *draws: int) -> list[Path]:
        """Studies that differ from the folder's in `[bootstrap]` alone."""
        own = self.links(folder, folder.name, but="study.toml")
        text = (folder / "study.toml").read_text()
        for n in draws:
            table = f'[bootstrap]\ninference = "{inference}"\ndraws = {n}'
            (own / f"{n}.toml").write_text(f"{text}\n{table}\n")
        return [own / f"{n}.toml" for n in draws]

    def links(self, folder: Path, name: str, but: str) -> Path:
        own = self.scratch / name
        own.mkdir()
        for path in folder.iterdir():
            if path.name != but:
                (own / path.name).symlink_to(path)
        return own


def arrays(*folders: Path) -> list[Path]:
    patterns = ("*.h5", "*.zarr/pred/[0-9]*")
    return [path for folder in folders for it in patterns for path in sorted(folder.glob(it))]
